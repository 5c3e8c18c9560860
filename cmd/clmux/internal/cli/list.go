package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/survey"
	"clmux/cmd/clmux/internal/ui"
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

// machineFlags are those of the commands that load the registered drivers.
type machineFlags struct {
	program string
	timeout timeLimit
}

func (f *machineFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.program, "program", "", "apply the settings and add the drivers that are the program `NAME`'s own")
	command.Flags().Var(&f.timeout, "timeout", "time allowed for each step of a driver")
}

func (f *machineFlags) read() *survey.Machine {
	machine := survey.Read(f.program)
	if f.timeout != 0 {
		machine.Limit = time.Duration(f.timeout)
	}
	return machine
}

func newList() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "list",
		Short: "Show the platforms, devices and layers that programs will see",
		Long: `Show platforms and devices in the order that programs will see them, where each
is registered, the layers, and what was skipped. Drivers run in a child process,
so one that crashes or hangs is reported and the rest are still listed.

A device's number is the one that "index:" matches in CLMUX_DEVICES. The drivers
of a program's own prefix, such as a conda environment, are shown with --program.`,
		Example:           "  clmux list\n  clmux list --program blender --json",
		Args:              takesNothing,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags.addTo(command)
	return reporting(command, func(ctx context.Context, progress *ui.Progress, _ []string) (report, error) {
		progress.Begin("Loading drivers", 1)
		listing, err := flags.read().List(ctx)
		return listing, failed(err)
	})
}
