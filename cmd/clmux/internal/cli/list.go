package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/launch"
	"clmux/cmd/clmux/internal/shared/ui"
)

// timeLimit is a flag for a positive duration. It is 0 until given.
type timeLimit time.Duration

func (*timeLimit) Type() string { return "DURATION" }

func (t *timeLimit) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (t *timeLimit) Set(text string) error {
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return errors.New("expected a duration such as 10s or 500ms")
	}
	*t = timeLimit(limit)
	return nil
}

// machineFlags are the flags of the commands that load the registered drivers.
type machineFlags struct {
	program string
	timeout timeLimit
}

func (f *machineFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.program, "program", "", "load the drivers as the program `NAME` would, with its libraries and settings")
	command.Flags().Var(&f.timeout, "timeout", "time allowed for each step of a driver")
}

// read surveys the machine as the program of --program would see it. If that program is for another architecture and a
// clmux for that architecture is found, that tool runs the command instead, and read returns its status as an
// exitError.
func (f *machineFlags) read(ctx context.Context, progress *ui.Progress) (*survey.Machine, error) {
	machine := survey.Read(f.program)
	if f.timeout != 0 {
		machine.Limit = time.Duration(f.timeout)
	}
	if arch := launch.ArchitectureOf(machine.Process.Executable()); arch != "" && arch != runtime.GOARCH {
		if tool := install.ToolFor(arch); tool != "" {
			progress.Stop()
			if status, err := launch.HandOver(tool); err == nil {
				return nil, exitError{status: status}
			}
		}
	}
	progress.Begin("Loading the program's libraries", 1)
	return machine, asFailure(machine.TakeOnProgram(ctx))
}

func newList() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "list",
		Short: "Show the platforms, devices and layers that programs will see",
		Long: `Show platforms and devices in the order that programs will see them, where each
is registered, the layers, and what was skipped. Drivers run in a child process,
so one that crashes or hangs is reported and the rest are still listed.

A device's number is the one that "index:" matches in CLMUX_DEVICES. With
--program, the list is what that program would see, given its own libraries and
settings, and the drivers in its prefix, such as a conda environment.

With the flags of "clmux run", the list is what a program would see under them.
The devices are the real ones, even where the setting "as" shows another.
No call passes through the library, so --debug shows only the drivers topic.`,
		Example:           "  clmux list\n  clmux list --devices type:gpu --disable mesa\n  clmux list --program blender --json",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags.addTo(command)
	addSettingFlags(command)
	return withReport(command, func(ctx context.Context, progress *ui.Progress, _ []string) (report, error) {
		return listMachine(ctx, command, &flags, progress, false)
	})
}

// listMachine loads the drivers under the flags of list or describe.
func listMachine(ctx context.Context, command *cobra.Command, flags *machineFlags, progress *ui.Progress, withRecords bool) (*survey.Listing, error) {
	if err := exportSettingFlags(command); err != nil {
		return nil, err
	}
	machine, err := flags.read(ctx, progress)
	if err != nil {
		return nil, err
	}
	machine.WantsRecords = withRecords
	progress.Begin("Loading drivers", 1)
	var log strings.Builder
	var listing *survey.Listing
	if command.Flags().Changed("debug") || command.Flags().Changed("log") {
		listing, err = machine.ListAndLog(ctx, &log)
	} else {
		listing, err = machine.List(ctx)
	}
	progress.Stop()
	fmt.Fprint(os.Stderr, log.String())
	warnOfUnknownDrivers(command, machine)
	return listing, asFailure(err)
}
