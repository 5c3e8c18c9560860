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
	"clmux/internal/description"
	"clmux/internal/release"
)

// The exit statuses.
const (
	statusFindings    = 1
	statusMisuse      = 2
	statusInterrupted = 130
)

// exitError makes the tool exit with a given status. Main treats any other error as a usage error.
type exitError struct {
	status int
	cause  error // nil if the reason has been printed
}

func (e exitError) Error() string { return "exit status " + strconv.Itoa(e.status) }

// asFailure gives an error the exit status of a command that failed or was interrupted, rather than that of a usage
// error.
func asFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return exitError{status: statusInterrupted}
	case isResourceShortage(err) && len(limits.Tight()) > 0:
		return exitError{statusFindings, fmt.Errorf("%w\nHere %s", err, limits.Describe(limits.Tight()))}
	default:
		return exitError{statusFindings, err}
	}
}

func isResourceShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM) || errors.Is(err, syscall.EFBIG)
}

// Main runs the tool and returns its exit status.
func Main(args []string) int {
	stderr := ui.NewPrinter(os.Stderr)
	printError := func(err error) {
		lead := ui.Red.Of("clmux: ")
		for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
			stderr.Line(lead, ui.Plain.Of(strings.ReplaceAll(line, "\t", "  ")))
			lead.Text = strings.Repeat(" ", len(lead.Text))
		}
	}
	if len(args) > 0 && args[0] == child.Command {
		if err := trial.Serve(args[1:]); err != nil {
			printError(err)
			return statusMisuse
		}
		return 0
	}
	// The library would lose its description to a limit that the tool can most often bear.
	if err := limits.Check(); err != nil && (len(args) == 0 || args[0] != description.Command) {
		printError(err)
		return statusFindings
	}
	root := NewRoot()
	root.SetArgs(joinBuildOptions(args))
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if ending, ok := errors.AsType[exitError](err); ok {
		if ending.cause != nil {
			printError(ending.cause)
		}
		return ending.status
	}
	printError(err)
	stderr.Line(ui.Plain.Of("For usage, run: " + command.CommandPath() + " --help"))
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

The exit status is 0 when all is well, 1 if a problem was found, and 2 for a
usage error.`,
		Version:           release.Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.SetVersionTemplate("clmux {{.Version}}\n")
	root.AddCommand(newList(), newDoctor(), newCheck(), newRun(), newTrace(), newReport(), newDescribe())
	root.AddCommand(newAdd(), newRemove(), newDisable(), newEnable(), newSet(), newUnset(), newCache(), newProbe(), newImitate(), newFilterCheck())
	// Cobra's completion command prints its help and exits with 0 when given an unknown shell. Make that a usage error.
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

// withReport makes a command print the report that build returns, and adds --json.
func withReport(command *cobra.Command, build func(ctx context.Context, progress *ui.Progress, args []string) (report, error)) *cobra.Command {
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
			return exitError{statusFindings, stdout.Err()}
		}
		return nil
	}
	return command
}

// oneArgument is cobra.ExactArgs(1), with an error that names the argument as the usage line does.
func oneArgument(name string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New(command.Name() + " takes one " + name)
		}
		return nil
	}
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New(command.Name() + " takes no arguments")
	}
	return nil
}
