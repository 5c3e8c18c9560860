package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/doctor"
	"clmux/cmd/clmux/internal/ui"
)

// defaultBuildLimit is generous: a driver's first build may compile its own library.
const defaultBuildLimit = time.Minute

func newDoctor() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Test every driver, and say how to fix what is wrong",
		Long: `Load each driver alone and all of them together, run small kernels on each
device, and check the settings, the device nodes and which loader programs get.
Each finding comes with its fix. Drivers run in child processes, and the doctor
changes nothing.

The exit status is 1 if there is an error or a warning. Notes do not count.`,
		Example:           "  clmux doctor\n  clmux doctor --timeout 2m --json",
		Args:              takesNothing,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags.addTo(command)
	verbose := command.Flags().BoolP("verbose", "v", false, "name every unavailable call")
	return reporting(command, func(ctx context.Context, progress *ui.Progress, _ []string) (report, error) {
		machine := flags.read()
		buildLimit := machine.Limit
		if flags.timeout == 0 {
			buildLimit = max(buildLimit, defaultBuildLimit)
		}
		result, err := doctor.Examine(ctx, machine, buildLimit, progress)
		if err != nil {
			return nil, failed(err)
		}
		result.Verbose = *verbose
		return result, nil
	})
}
