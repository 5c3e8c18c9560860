package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/devicefile"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/internal/description"
	"clmux/registry"
	"clmux/registry/settings"
)

const asKey = "as"

// newImitate returns the command that the library runs to read the setting "as". The library reads standard output, so
// even failures go there.
func newImitate() *cobra.Command {
	return &cobra.Command{
		Use: description.Command + " -- DEVICE", Short: "Print a device's description for the library", Hidden: true,
		Args: oneArgument("DEVICE"),
		RunE: func(_ *cobra.Command, args []string) error {
			device, err := devicefile.Read(args[0])
			if err != nil {
				fmt.Println(devicefile.Reason(err))
				return exitError{status: statusFindings}
			}
			fmt.Print(device.Encode())
			return nil
		},
	}
}

func addAsFlag(command *cobra.Command) {
	command.Flags().String(asKey, "", "imitate `DEVICE`: a file from clinfo --json, or a minimum such as 1.2 or 3.0-embedded")
	cobra.CheckErr(command.RegisterFlagCompletionFunc(asKey, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completeDevice(typed)
	}))
}

// completeDevice offers the built-in names that begin with what was typed. Shells offer files when there is none.
func completeDevice(typed string) (names []string, _ cobra.ShellCompDirective) {
	for _, name := range devicefile.BuiltInNames() {
		if strings.HasPrefix(name, typed) {
			names = append(names, name)
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

// checkedDevice returns a value for the setting "as" that holds in any working directory, or says what is wrong with it.
func checkedDevice(value string) (string, error) {
	if value == "" || settings.IsOff(value) {
		return value, nil
	}
	_, err := devicefile.Read(value)
	return devicefile.Absolute(value), err
}

// exportDevice checks the device that a program is to see, whether --as, the variable or a file names it.
func exportDevice(command *cobra.Command, program string) error {
	variable := settings.Variable(asKey)
	source := registry.LoadSettings(trial.Process(program)).Sources[asKey]
	if flag := command.Flags().Lookup(asKey); flag.Changed {
		source = settings.Assignment{Value: flag.Value.String(), Origin: "--" + asKey}
	}
	value, err := checkedDevice(source.Value)
	if err != nil {
		return exitError{statusMisuse, fmt.Errorf("%s: %w", source.Origin, err)}
	}
	// A file's setting stays there, since the programs that this one starts may have sections of their own.
	if source.Origin != variable && !command.Flags().Changed(asKey) {
		return nil
	}
	return os.Setenv(variable, value)
}
