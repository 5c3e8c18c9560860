package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/devicefile"
	"clmux/cmd/clmux/internal/shared/ui"
)

func newDescribe() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "describe [DEVICE]",
		Short: "Write this machine's devices as a file for run --as",
		Long: `Print the devices that "clmux list" shows, in the form of "clinfo --json". With
that file, "clmux run --as FILE" shows a program those devices on another
machine. Drivers run in a child process, so one that crashes or hangs is named
on standard error and the rest are still described.

With a DEVICE, which is a file or a built-in name as for --as, print what that
stands for instead. No driver is loaded then.`,
		Example: "  clmux describe > devices.json\n  clmux describe --devices type:gpu > gpu.json\n  clmux describe 1.2 > minimum.json",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return completeDevice(typed)
		},
	}
	flags.addTo(command)
	addSettingFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return describeMachine(command, &flags)
		}
		if command.Flags().NFlag() > 0 {
			return errors.New("describe takes no flags with a DEVICE")
		}
		device, err := devicefile.Read(args[0])
		if err != nil {
			return exitError{statusMisuse, err}
		}
		_, err = fmt.Print(devicefile.Format([]devicefile.Platform{devicefile.PlatformOf(device)}))
		return asFailure(err)
	}
	return command
}

func describeMachine(command *cobra.Command, flags *machineFlags) error {
	ctx, stop := interruptible()
	defer stop()
	progress := ui.NewProgress(os.Stderr)
	listing, err := listMachine(ctx, command, flags, progress, true)
	if progress.Stop(); err != nil {
		return err
	}
	if _, err := fmt.Print(devicefile.Format(listing.Records)); err != nil {
		return asFailure(err)
	}
	for _, remark := range listing.Remarks() {
		warn(remark)
	}
	if !listing.OK {
		return exitError{statusFindings, errors.New("to learn what to do, run: " + ui.Clmux("doctor"))}
	}
	return nil
}
