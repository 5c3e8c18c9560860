package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/profile"
)

// ignoreRules is the value of --ignore.
type ignoreRules []profile.Rule

func (*ignoreRules) String() string { return "" }
func (*ignoreRules) Type() string   { return "string" }

func (i *ignoreRules) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		rule, err := profile.ParseRule(strings.TrimSpace(text))
		if err != nil {
			return err
		}
		*i = append(*i, rule)
	}
	return nil
}

func (i *ignoreRules) addFlag(command *cobra.Command) {
	command.Flags().Var(i, "ignore", "leave out the findings that match `KIND[:LIBRARY]`, as in leaks or all:libopencv_core")
}

type reportOptions struct {
	all, calls, json, logs bool
	timeline               string
	ignore                 ignoreRules
}

func newReport() *cobra.Command {
	var options reportOptions
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Summarise a trace, list its calls, or write its timeline",
		Long: `Summarise the traces in DIR, or one trace file: kernels, transfers, builds, host
time and how busy each device was. List the calls that failed or never returned,
the objects that were never released, any use of a released one, commands that
race, and mistakes with mappings.

The exit status is 1 if there is such a problem, or a trace is cut short. A
refusal, as of a request for a GPU or of an unknown query, is no problem, and
neither is a race that is only possible.

--ignore may be repeated, or take a list with commas. KIND is leaks, failures,
unreturned, uses_after_release, races, mappings, possible_races, an error code
such as CL_INVALID_VALUE, or all.
LIBRARY is the file name of the code that made the call, and may have * and ?.`,
		Example: "  clmux report clmux-trace\n  clmux report clmux-trace --timeline timeline.json\n  clmux report clmux-trace --calls | less\n" +
			"  clmux report clmux-trace --ignore leaks:libopencv_core",
		Args: oneArgument("DIR"),
		RunE: func(_ *cobra.Command, args []string) error { return options.run(args[0]) },
	}
	flags := command.Flags()
	flags.BoolVar(&options.all, "all", false, "do not shorten the summary's lists")
	flags.BoolVar(&options.calls, "calls", false, "print every call and command, instead of the summary")
	flags.BoolVar(&options.json, "json", false, "print JSON; with --calls, an object on each line")
	flags.BoolVar(&options.logs, "logs", false, "also print the whole log and source of each failed build")
	options.ignore.addFlag(command)
	flags.StringVar(&options.timeline, "timeline", "", "also write Trace Event JSON for Perfetto to `FILE`")
	return command
}

func (o *reportOptions) run(folder string) error {
	if o.logs && o.calls {
		return exitError{statusMisuse, errors.New("--logs adds to the summary, which --calls replaces; give one of them")}
	}
	paths, err := profile.List(folder)
	if err != nil {
		return exitError{statusMisuse, fmt.Errorf("%s: %w", folder, err)}
	}
	if len(paths) == 0 {
		return exitError{statusMisuse, errors.New(folder + " holds no trace")}
	}
	report, err := o.read(paths)
	if err != nil {
		return asFailure(err)
	}
	report.ShowsAll = o.all
	report.Ignore(o.ignore)
	if o.logs {
		report.IncludeLogs()
	}
	out := ui.NewPrinter(os.Stdout)
	switch {
	case o.calls || len(report.Processes) == 0 && !o.json:
		out = ui.NewPrinter(os.Stderr)
		report.PrintGaps(out)
	case o.json:
		out.JSON(report)
	default:
		report.Print(out)
	}
	if out.Err() != nil || !report.Healthy() {
		return exitError{statusFindings, out.Err()}
	}
	return nil
}

func (o *reportOptions) read(paths []string) (report *profile.Report, err error) {
	var listeners []profile.Listener
	if o.timeline != "" {
		writer, finish, createErr := createTimeline(o.timeline, paths)
		if createErr != nil {
			return nil, createErr
		}
		defer func() { err = finish(err) }()
		listeners = append(listeners, writer)
	}
	progress := new(ui.Progress)
	if !o.calls || !ui.IsInteractive(os.Stdout) {
		progress = ui.NewProgress(os.Stderr)
		defer progress.Stop()
	}
	if o.calls {
		lines := bufio.NewWriterSize(os.Stdout, 1<<16)
		defer func() { err = errors.Join(err, lines.Flush()) }()
		if o.json {
			listeners = append(listeners, &profile.CallJSON{Out: lines})
		} else {
			listeners = append(listeners, &profile.CallText{Out: lines})
		}
	}
	// Signals are not caught, so that they also end a write to a pipe that nobody reads.
	return readTraces(context.Background(), paths, progress, listeners...)
}

func readTraces(ctx context.Context, paths []string, progress *ui.Progress, listeners ...profile.Listener) (*profile.Report, error) {
	// Without a soft limit, the garbage collector lets the heap grow to twice the live data.
	debug.SetMemoryLimit(170 << 20)
	return profile.Read(ctx, paths, progress, listeners...)
}
