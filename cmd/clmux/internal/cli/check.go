package cli

import (
	"context"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/check"
	"clmux/cmd/clmux/internal/ui"
	"clmux/registry"
)

func newCheck() *cobra.Command {
	var options check.Options
	command := &cobra.Command{
		Use:   "check PROGRAM",
		Short: "Say which OpenCL library a program would load, and if it fits",
		Long: `Without running it, follow an ELF or PE program's search for the OpenCL library,
through its other libraries too. Report which file it would get and why, and any
function, symbol version, ordinal or architecture that the file does not satisfy.

PROGRAM may also be a library or plug-in. A file over 4 GiB is refused.`,
		Example: "  clmux check ffmpeg\n  clmux check game.exe --library OpenCL.dll",
		Args:    takes("PROGRAM"),
	}
	command.Flags().StringVar(&options.Library, "library", "", "check against `FILE`, whatever the search would find")
	return reporting(command, func(_ context.Context, progress *ui.Progress, args []string) (report, error) {
		progress.Begin("Reading "+args[0], 1)
		options.Root = registry.CurrentProcess().PathVariable("CLMUX_SYSROOT")
		result, err := check.Program(args[0], options)
		if err != nil {
			return nil, exit{statusMisuse, err}
		}
		return result, nil
	})
}
