// Package cli defines the commands and flags of clmux.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/child"
	"clmux/cmd/clmux/internal/diagnosis/limits"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/launch"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/release"
)

// The exit statuses.
const (
	statusFindings    = 1
	statusMisuse      = 2
	statusInterrupted = 130
)

// exit ends the tool with a status. Any other error is misuse.
type exit struct {
	status int
	cause  error // nil if the reason has been printed
}

func (e exit) Error() string { return "exit status " + strconv.Itoa(e.status) }

// failed marks an error as a failure of the work, and not as misuse.
func failed(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return exit{status: statusInterrupted}
	case isShortage(err) && len(limits.Tight()) > 0:
		return exit{statusFindings, fmt.Errorf("%w\nHere %s", err, limits.Describe(limits.Tight()))}
	default:
		return exit{statusFindings, err}
	}
}

func isShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM) || errors.Is(err, syscall.EFBIG)
}

// Main runs the tool and returns its exit status.
func Main(args []string) int {
	stderr := ui.NewPrinter(os.Stderr)
	complain := func(err error) {
		lead := ui.Red.Of("clmux: ")
		for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
			stderr.Line(lead, ui.Plain.Of(strings.ReplaceAll(line, "\t", "  ")))
			lead.Text = strings.Repeat(" ", len(lead.Text))
		}
	}
	if len(args) > 0 && args[0] == child.Command {
		if err := trial.Serve(args[1:]); err != nil {
			complain(err)
			return statusMisuse
		}
		return 0
	}
	root := NewRoot()
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if ending, ok := errors.AsType[exit](err); ok {
		if ending.cause != nil {
			complain(ending.cause)
		}
		return ending.status
	}
	complain(err)
	stderr.Line(ui.Plain.Of("Usage is in: " + command.CommandPath() + " --help"))
	return statusMisuse
}

// NewRoot returns the tree of commands.
func NewRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "clmux",
		Short: "List, test and configure OpenCL drivers",
		Long: `clmux shows what OpenCL programs will see on this machine, finds out why a
driver fails, and chooses which drivers load. If something is wrong, start with
"clmux doctor".

The exit status is 0 when all is well, 1 on findings and 2 on misuse.`,
		Version:           release.Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.SetVersionTemplate("clmux {{.Version}}\n")
	root.AddCommand(newList(), newDoctor(), newCheck(), newRun(), newTrace(), newReport(), newAdd(), newDisable(), newEnable(), newProbe())
	// Cobra's own answers an unknown shell with its help and status 0.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Short = "Print the completion script for a shell"
		completion.Args, completion.RunE = cobra.ArbitraryArgs, func(*cobra.Command, []string) error {
			return errors.New("completion takes bash, zsh, fish or powershell")
		}
	}
	return root
}

// interruptible returns a context that SIGINT, SIGHUP or SIGTERM cancels, so that the tool kills its children before it exits.
func interruptible() (context.Context, context.CancelFunc) {
	return cancelledBy(os.Interrupt, syscall.SIGHUP, syscall.SIGTERM)
}

// cancelledBy returns a context that any of the signals cancels, unless this process ignores that signal.
func cancelledBy(signals ...os.Signal) (context.Context, context.CancelFunc) {
	if signals = launch.NotIgnored(signals...); len(signals) == 0 {
		return context.WithCancel(context.Background()) // NotifyContext would catch every signal.
	}
	return signal.NotifyContext(context.Background(), signals...)
}

// report is a command's result.
type report interface {
	Print(*ui.Printer)
	Healthy() bool
}

// reporting makes a command print the report that build returns, and adds --json.
func reporting(command *cobra.Command, build func(ctx context.Context, progress *ui.Progress, args []string) (report, error)) *cobra.Command {
	asJSON := command.Flags().Bool("json", false, "print the report as JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		ctx, stop := interruptible()
		progress := ui.NewProgress(os.Stderr)
		result, err := build(ctx, progress, args)
		progress.Stop()
		stop()
		if err != nil {
			return err
		}
		stdout := ui.NewPrinter(os.Stdout)
		if *asJSON {
			stdout.JSON(result)
		} else {
			result.Print(stdout)
		}
		if stdout.Err() != nil || !result.Healthy() {
			return exit{statusFindings, stdout.Err()}
		}
		return nil
	}
	return command
}

// takes is cobra.ExactArgs for one argument, in the words of the usage line.
func takes(name string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New(command.Name() + " takes one " + name)
		}
		return nil
	}
}

func takesNothing(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New(command.Name() + " takes no arguments")
	}
	return nil
}
