// Package devicefile reads the device that a program is to see: a file in the form of "clinfo --json", or the name of a
// specification's minimums. It also writes such files.
package devicefile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"clmux/internal/description"
	"clmux/internal/files"
	"clmux/internal/textfile"
)

// maxSize leaves room for some 100 devices in UTF-16.
const maxSize = 4 << 20

// Read returns the description that a value of the setting "as" stands for: a built-in name, FILE or FILE#CHOICE.
func Read(name string) (description.Description, error) {
	if m := findMinimum(name); m != nil {
		return m.describe()
	}
	path, choice := split(name)
	content, err := files.ReadSmall(path, maxSize)
	if files.IsAbsent(err) {
		return description.Description{}, fmt.Errorf("%s is neither a file nor a built-in name (%s)", path, strings.Join(BuiltInNames(), ", "))
	}
	var d description.Description
	if err == nil {
		d, err = parse(content, choice, filepath.Base(path))
	}
	if err != nil {
		return description.Description{}, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// Reason returns an error of Read as one line, for a log or a table.
func Reason(err error) string {
	return oneLine(strings.NewReplacer(":\n", ":", "\n", "; ").Replace(err.Error()))
}

// Absolute returns a name for the same device that holds in any working directory.
func Absolute(name string) string {
	path, _ := split(name)
	if whole, err := filepath.Abs(path); err == nil && findMinimum(name) == nil {
		return whole + name[len(path):]
	}
	return name
}

// split separates FILE#CHOICE. Both parts may hold a #, so the file is the longest start that exists.
func split(name string) (path, choice string) {
	for end := len(name); end > 0; end = strings.LastIndex(name[:end], "#") {
		if files.KindOf(name[:end]) != files.Absent {
			return name[:end], strings.TrimPrefix(name[end:], "#")
		}
	}
	return name, ""
}

func parse(content []byte, choice, fileName string) (description.Description, error) {
	root, err := parseJSON(textfile.Decode(content))
	if err != nil {
		return description.Description{}, err
	}
	devices, err := devicesIn(root)
	if err != nil {
		return description.Description{}, err
	}
	chosen, err := choose(devices, choice, fileName)
	if err != nil {
		return description.Description{}, err
	}
	answers, err := chosen.answers()
	if err == nil && len(answers) == 0 {
		err = errors.New(`it says nothing about a device that clmux can show; the shortest file that does is { "CL_DEVICE_TYPE": "GPU" }`)
	}
	return description.Description{Label: cmp.Or(chosen.text("CL_DEVICE_NAME"), fileName), Answers: answers}, err
}
