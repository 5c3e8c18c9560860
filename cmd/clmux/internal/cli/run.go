package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/shared/launch"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/registry"
	"clmux/registry/settings"
)

// runFlags are the flags of run and trace. Each sets the CLMUX_ variable of the setting with the same name.
var runFlags = []struct {
	key, usage string
	complete   cobra.CompletionFunc
}{
	{"select", "load only these `DRIVERS`, in this order", completeList(driverNames)},
	{"disable", "never load these `DRIVERS`", completeList(driverNames)},
	{"devices", "show only devices that match all `TERMS`, as in type:gpu,ext:cl_khr_fp64", completeList(func() []string {
		return []string{"type:gpu", "type:cpu", "type:accelerator", "ext:cl_khr_fp64", "rank:auto"}
	})},
	{"debug", "log these `TOPICS`: drivers, errors, calls; or off", completeList(func() []string { return []string{"drivers", "errors", "calls"} })},
	{"log", "write the log to `FILE`", nil},
}

func newRun() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a program on clmux without installing it",
		Long: `Run a program, and the processes that it starts, on the clmux library that came
with this tool. Each flag sets the CLMUX_ variable of the same name.

The exit status is the program's, or 127 if it is not found and 126 if it cannot
be started.`,
		Example: "  clmux run -- clinfo -l\n  clmux run --devices type:gpu --debug errors -- darktable",
	}
	addRunFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		variables, err := runVariables(command, args)
		if err != nil {
			return err
		}
		status, err := launch.Run(args, variables, warn)
		return exitError{status, err}
	}
	return command
}

func warn(text string) { ui.NewPrinter(os.Stderr).Line(ui.Yellow.Of("clmux: "), ui.Plain.Of(text)) }

func addRunFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.SortFlags = false
	for _, flag := range runFlags {
		flags.StringArray(flag.key, nil, flag.usage)
		if flag.complete != nil {
			cobra.CheckErr(command.RegisterFlagCompletionFunc(flag.key, flag.complete))
		}
	}
	flags.Bool("probe", false, "test drivers first, and skip those that crash, exit or hang")
}

func runVariables(command *cobra.Command, args []string) (map[string]string, error) {
	if len(args) == 0 {
		return nil, errors.New(command.Name() + " takes a PROGRAM")
	}
	flags, variables := command.Flags(), map[string]string{}
	for _, flag := range runFlags {
		if !flags.Changed(flag.key) {
			continue
		}
		values, _ := flags.GetStringArray(flag.key)
		value := strings.Join(values, ",")
		if flag.key == "log" {
			if value = values[len(values)-1]; value != "" && !settings.IsOff(value) {
				value, _ = filepath.Abs(value) // The program may change its working directory.
			}
		}
		// Check each value alone as well as the joined list. In the list, a mistyped term could be read as the
		// continuation of a device name that contains a comma.
		for _, text := range append(values, value) {
			if err := settings.CheckValue(flag.key, text); err != nil {
				return nil, fmt.Errorf("--%s: %w", flag.key, err)
			}
		}
		variables[settings.Variable(flag.key)] = value
	}
	if flags.Changed("probe") {
		variables[settings.Variable("probe")] = flags.Lookup("probe").Value.String()
	}
	if value, given := variables[settings.Variable("select")]; given {
		warnOfUnknownDrivers(args[0], value)
	}
	return variables, nil
}

func warnOfUnknownDrivers(program, list string) {
	machine := survey.Read(program)
	for _, name := range settings.SplitList(list) {
		if !slices.ContainsFunc(machine.Drivers, settings.Pattern(name).MatchesEntry) {
			warn("--select: " + machine.NoMatch(name).Error())
		}
	}
}

func driverNames() []string {
	return survey.Read("").Patterns(func(registry.Entry) bool { return true })
}

// completeList completes the last item of a comma-separated value.
func completeList(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var completions []string
		for _, choice := range choices() {
			completions = append(completions, typed[:strings.LastIndex(typed, ",")+1]+choice)
		}
		return completions, cobra.ShellCompDirectiveNoFileComp
	}
}
