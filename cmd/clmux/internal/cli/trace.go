package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/shared/launch"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/host"
	"clmux/registry/settings"
)

func newTrace() *cobra.Command {
	command := &cobra.Command{
		Use:   "trace [-o DIR] [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Record a program's OpenCL calls, and say what took the time",
		Long: `Run a program as "clmux run" does, and record the OpenCL calls of all its
processes, with the device's times for each command. When it ends, print the
summary of "clmux report" on standard error.

To end a program that hangs and still get the summary, press Ctrl+C, or on Linux
send SIGTERM to clmux, which forwards it.

The exit status is the program's, or 127 if it is not found and 126 if it cannot
be started.`,
		Example: "  clmux trace -- python3 train.py\n  clmux trace -o traces --devices type:gpu -- mpirun -n 4 ./solver",
	}
	output := command.Flags().StringP("output", "o", "", "write the traces in `DIR` instead of a new folder named clmux-trace")
	limit := command.Flags().String("limit", "", "stop recording a process once its file has this `SIZE` (default 1G)")
	var ignore ignoreRules
	ignore.addFlag(command)
	addRunFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		variables := map[string]string{}
		if *limit != "" {
			if err := settings.CheckValue("trace_limit", *limit); err != nil {
				return fmt.Errorf("--limit: %w", err)
			}
			variables[settings.Variable("trace_limit")] = *limit
		}
		if err := prepareRun(command, args); err != nil {
			return err
		}
		return trace(args, variables, *output, ignore)
	}
	return command
}

func trace(program []string, variables map[string]string, output string, ignore ignoreRules) error {
	folder, err := makeTraceFolder(output)
	if err != nil {
		return exitError{launch.StatusCannotRun, err}
	}
	// The path must be absolute, since the program may change its working directory.
	if variables[settings.Variable("trace")], err = filepath.Abs(folder); err != nil {
		return exitError{launch.StatusCannotRun, err}
	}
	earlier, _ := profile.List(folder)
	ending, err := launch.Supervise(program, variables, warn)
	traces, _ := profile.List(folder)
	traces = slices.DeleteFunc(traces, func(path string) bool { return slices.Contains(earlier, path) })
	if len(traces) == 0 && output == "" {
		_ = os.Remove(folder)
	}
	if err != nil {
		return exitError{ending.Status, err}
	}
	summarise(traces, folder, len(earlier), ending, ignore)
	return exitError{status: ending.Reraise()}
}

// makeTraceFolder creates the named folder or, with no name, the first of clmux-trace, clmux-trace-2 and so on that
// does not exist.
func makeTraceFolder(named string) (string, error) {
	if named != "" {
		return named, os.MkdirAll(named, 0o777)
	}
	for number, name := 2, "clmux-trace"; ; number, name = number+1, fmt.Sprint("clmux-trace-", number) {
		if err := os.Mkdir(name, 0o777); err == nil {
			return name, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("%w; name another folder with -o", err)
		}
	}
}

func summarise(traces []string, folder string, earlier int, ending launch.Ending, ignore ignoreRules) {
	out := ui.NewPrinter(os.Stderr)
	if ending.Cause != "" {
		warn("the program was ended by " + ending.Cause)
	}
	switch {
	case len(traces) == 0 && host.Privileged():
		warn("nothing was recorded, since a privileged process ignores CLMUX_TRACE; run without those rights, or set trace in the machine's clmux.conf")
		return
	case len(traces) == 0:
		warn("nothing was recorded: the program made no OpenCL call through clmux, or could not write in " + folder + "; --debug drivers tells which")
		return
	}
	// Ctrl+C skips a long summary. SIGTERM does not, since it may be a repeat of the one that ended the program.
	ctx, stop := cancelledBy(os.Interrupt)
	defer stop()
	progress := ui.NewProgress(os.Stderr)
	report, err := readTraces(ctx, traces, progress)
	if progress.Stop(); err == nil {
		report.Ignore(ignore)
		report.Print(out)
	}
	if earlier > 0 {
		out.Say(ui.Dim, "The folder also holds "+ui.Count(earlier, "earlier trace")+", which clmux report counts too.")
	}
	out.Say(ui.Dim, "The trace is in "+folder+"; clmux report lists its calls or writes its timeline.")
}
