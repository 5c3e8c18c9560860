package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/registry"
	"clmux/registry/settings"
)

// settingFlags are the flags of run, trace and list. Each sets the CLMUX_ variable of the setting with the same name.
var settingFlags = []struct{ key, usage string }{
	{"select", "load only these `DRIVERS`, in this order"},
	{"disable", "never load these `DRIVERS`"},
	{"devices", "show only devices that match all `TERMS`, as in type:gpu,not:vendor:intel"},
	{"debug", "log these `TOPICS`: drivers, errors, calls; or off"},
	{"log", "write the log to `FILE`"},
}

func addSettingFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	for _, flag := range settingFlags {
		flags.StringArray(flag.key, nil, flag.usage)
		cobra.CheckErr(command.RegisterFlagCompletionFunc(flag.key, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return completeValue(flag.key, typed)
		}))
	}
	flags.Bool("probe", false, "test drivers first, and skip those that crash, exit or hang")
}

// exportSettingFlags checks the flags and sets their variables, for this process and those that it starts.
func exportSettingFlags(command *cobra.Command) error {
	flags := command.Flags()
	for _, flag := range settingFlags {
		if !flags.Changed(flag.key) {
			continue
		}
		values, _ := flags.GetStringArray(flag.key)
		value := strings.Join(values, ",")
		if isPathSetting(flag.key) {
			value = absolute(values[len(values)-1])
		}
		// Check each value alone as well as the joined list. In the list, a mistyped term could be read as the
		// continuation of a device name that contains a comma.
		for _, text := range append(values, value) {
			if err := settings.CheckValue(flag.key, text); err != nil {
				return fmt.Errorf("--%s: %w", flag.key, err)
			}
		}
		if err := os.Setenv(settings.Variable(flag.key), value); err != nil {
			return err
		}
	}
	for _, key := range []string{"probe", "cache", "sync"} {
		if !flags.Changed(key) {
			continue
		}
		if err := os.Setenv(settings.Variable(key), flags.Lookup(key).Value.String()); err != nil {
			return err
		}
	}
	if flags.Changed("build-options") {
		options, _ := flags.GetStringArray("build-options")
		return os.Setenv(settings.Variable("build_options"), strings.Join(options, " "))
	}
	return nil
}

func isPathSetting(key string) bool { return key == "log" || key == "trace" }

// absolute makes a setting's path absolute, since a program may have another working directory.
func absolute(value string) string {
	if path, err := filepath.Abs(value); err == nil && value != "" && !settings.IsOff(value) {
		return path
	}
	return value
}

// describeSetting names a setting as the user gave it.
func describeSetting(command *cobra.Command, source settings.Assignment) string {
	switch {
	case source.Origin != settings.Variable(source.Key):
		return source.Key + " = " + source.Value + " (" + source.Origin + ")"
	case command.Flags().Changed(source.Key):
		return "--" + source.Key + " " + source.Value
	default:
		return source.Origin + "=" + source.Value
	}
}

func warnOfUnknownDrivers(command *cobra.Command, machine *survey.Machine) {
	if command.Flags().Changed("select") {
		for _, name := range machine.Unmatched(machine.Settings.Sources["select"].Value) {
			warn("--select: " + machine.NoMatch(name).Error())
		}
	}
}

// completeValue completes a setting's value, or the last item of a comma-separated one.
func completeValue(key, typed string) ([]string, cobra.ShellCompDirective) {
	var choices []string
	switch {
	case isPathSetting(key):
		return nil, cobra.ShellCompDirectiveDefault
	case key == asKey:
		return completeDevice(typed)
	case settings.TakesDrivers(key):
		choices = survey.Read("").Patterns(func(registry.Entry) bool { return true })
	case key == "devices":
		choices = []string{
			"type:gpu", "type:cpu", "type:accelerator", "not:type:cpu", "vendor:amd", "vendor:intel", "vendor:nvidia",
			"version:2.0+", "ext:cl_khr_fp64", "rank:auto",
		}
	case key == "debug":
		choices = []string{"drivers", "errors", "calls"}
	case key != "build_options" && settings.CheckValue(key, "on") == nil:
		choices = []string{"on", "off"}
	}
	for i, choice := range choices {
		choices[i] = typed[:strings.LastIndex(typed, ",")+1] + choice
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
