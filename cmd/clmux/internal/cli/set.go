package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/edit"
	"clmux/internal/textfile"
	"clmux/registry/settings"
)

func newSet() *cobra.Command {
	var setting edit.Setting
	var value string
	command := &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change a setting",
		Long: `Give a setting a value in your clmux.conf, for every program or for one. An empty
VALUE stands for the default. The rest of the file stays as it is.

` + keysHelp(),
		Example: "  clmux set probe on\n  clmux set --program blender devices type:gpu,not:vendor:intel\n  sudo clmux set --system select=nvidia",
		Args: func(command *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				args = strings.SplitN(args[0], "=", 2)
			}
			if len(args) != 2 {
				return errors.New("set takes a KEY and a VALUE")
			}
			if setting, err = settingOf(command, args[0]); err != nil {
				return err
			}
			if value = textfile.Trim(args[1]); isPathSetting(setting.Key) {
				value = absolute(value)
			} else if setting.Key == asKey {
				value, err = checkedDevice(value)
			}
			if err := cmp.Or(err, edit.CheckValue(setting.Key, value)); err != nil {
				return fmt.Errorf("%s: %w", setting.Key, err)
			}
			return nil
		},
		ValidArgsFunction: func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return completeValue(settings.KeyOf(args[0]), typed)
			}
			return completeKeys(command, args, typed)
		},
	}
	addProgramFlag(command)
	return withEditor(command, "", func(ctx context.Context, editor *edit.Editor, _ string) (*edit.Change, error) {
		return editor.Set(ctx, setting, value)
	})
}

// joinBuildOptions turns "set build_options -w" into "set build_options=-w", since the value would be taken for a flag.
func joinBuildOptions(args []string) []string {
	for i := 2; i < len(args) && args[0] == "set"; i++ {
		isFlag := args[i] == "-h" || strings.HasPrefix(args[i], "--")
		if settings.KeyOf(args[i-1]) == "build_options" && strings.HasPrefix(args[i], "-") && !isFlag {
			return slices.Concat(args[:i-1], []string{args[i-1] + "=" + args[i]}, args[i+1:])
		}
	}
	return args
}

func newUnset() *cobra.Command {
	var setting edit.Setting
	command := &cobra.Command{
		Use:   "unset KEY",
		Short: "Remove a setting",
		Long: `Take a setting out of your clmux.conf, so that the machine's value or the default
applies again. Without --program, the sections for single programs keep theirs.

` + keysHelp(),
		Example: "  clmux unset probe\n  clmux unset --program blender devices",
		Args: cobra.MatchAll(oneArgument("KEY"), func(command *cobra.Command, args []string) (err error) {
			setting, err = settingOf(command, args[0])
			return err
		}),
		ValidArgsFunction: completeKeys,
	}
	addProgramFlag(command)
	return withEditor(command, "", func(ctx context.Context, editor *edit.Editor, _ string) (*edit.Change, error) {
		return editor.Unset(ctx, setting)
	})
}

func addProgramFlag(command *cobra.Command) {
	command.Flags().String("program", "*", "change it only for the program `NAME`, which may be a glob")
}

// settingOf returns the setting that a key and --program name.
func settingOf(command *cobra.Command, name string) (edit.Setting, error) {
	program, _ := command.Flags().GetString("program")
	// Sections are matched against file names, so a path stands for its last part.
	if _, program = filepath.Split(program); program == "" {
		return edit.Setting{}, errors.New("--program takes the name of a program")
	}
	section, err := edit.SectionFor(program)
	if err != nil {
		return edit.Setting{}, fmt.Errorf("--program: %w", err)
	}
	key := settings.KeyOf(name)
	return edit.Setting{Section: section, Key: key}, settings.CheckValue(key, "")
}

func completeKeys(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return settings.Keys[:], cobra.ShellCompDirectiveNoFileComp
}

// keysHelp lists the keys, in lines as wide as the rest of the help.
func keysHelp() string {
	const width = 80
	lines := []string{"The keys are"}
	for word := range strings.FieldsSeq(strings.Join(settings.Keys[:], ", ") + ".") {
		if last := &lines[len(lines)-1]; len(*last)+len(word) < width {
			*last += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
