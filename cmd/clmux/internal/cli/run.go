package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/shared/launch"
	"clmux/cmd/clmux/internal/shared/ui"
)

func newRun() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a program on clmux without installing it",
		Long: `Run a program, and the processes that it starts, on the clmux library that came
with this tool. Each flag sets the CLMUX_ variable of the same name. There is a
warning if the settings hide every device, and the program runs all the same.

The exit status is the program's, or 127 if it is not found and 126 if it cannot
be started.`,
		Example: "  clmux run -- clinfo -l\n  clmux run --devices type:gpu --debug errors -- darktable\n  clmux run --as customer.json -- ./solver",
	}
	addRunFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := prepareRun(command, args); err != nil {
			return err
		}
		status, err := launch.Run(args, nil, warn)
		return exitError{status, err}
	}
	return command
}

func warn(text string) { ui.NewPrinter(os.Stderr).Line(ui.Yellow.Of("clmux: "), ui.Plain.Of(text)) }

func addRunFlags(command *cobra.Command) {
	command.Flags().SetInterspersed(false)
	addSettingFlags(command)
	command.Flags().Bool("cache", false, "keep built programs, and build them from the driver's binary next time")
	command.Flags().StringArray("build-options", nil, "add `OPTIONS` to every build and compile, as in -cl-std=CL1.2")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("build-options", cobra.NoFileCompletions))
	addAsFlag(command)
	command.Flags().Bool("sync", false, "wait for each command as it is enqueued")
}

// prepareRun applies the flags of run or trace, and warns if they leave the program nothing.
func prepareRun(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New(command.Name() + " takes a PROGRAM")
	}
	if err := exportSettingFlags(command); err != nil {
		return err
	}
	if err := exportDevice(command, args[0]); err != nil {
		return err
	}
	warnOfFilters(command, args[0])
	return nil
}
