package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/check"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/registry"
)

func newCheck() *cobra.Command {
	var options check.Options
	command := &cobra.Command{
		Use:   "check PROGRAM",
		Short: "Say which OpenCL library a program would load, and what it lacks",
		Long: `Without running it, follow an ELF or PE program's search for the OpenCL library,
through its other libraries too. Report which file it would get and why, and any
function, symbol version, ordinal or architecture that the file does not satisfy.
Also report any library bundled with the program that is too old for a driver.

PROGRAM may also be a library or plug-in. A file over 4 GiB is refused.`,
		Example: "  clmux check ffmpeg\n  clmux check game.exe --library OpenCL.dll",
		Args:    oneArgument("PROGRAM"),
	}
	command.Flags().StringVar(&options.Library, "library", "", "check against `FILE`, whatever the search would find")
	return withReport(command, func(_ context.Context, progress *ui.Progress, args []string) (report, error) {
		progress.Begin("Reading "+args[0], 1)
		machine := survey.Read(check.Path(args[0]))
		options.Root, options.Drivers = machine.Root(), slices.DeleteFunc(machine.Drivers, func(entry registry.Entry) bool { return entry.Skip != nil })
		result, err := check.Program(args[0], options)
		if err != nil {
			return nil, exitError{statusMisuse, err}
		}
		return result, nil
	})
}
