package survey

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/files"
	"clmux/registry"
)

// toWrite puts sudo before a command only if that is needed, since containers seldom have sudo.
func toWrite(path, command string) string {
	if files.KindOf(path) == files.Absent {
		path = filepath.Dir(path)
	}
	if os.Geteuid() == 0 || unix.Access(path, unix.W_OK) == nil {
		return command
	}
	return "sudo " + command
}

// SetAside returns the command that renames a file, so that nothing finds it.
func SetAside(path string) string {
	path, _ = filepath.Abs(path)
	return toWrite(filepath.Dir(path), ui.Command("mv", path, path+SetAsideEnding))
}

// writeLine avoids echo, which in some shells gives backslashes a meaning.
func writeLine(path, line string) string {
	return ui.Command("printf", `%s\n`, line) + " | " + toWrite(path, ui.Command("tee", path))
}

// RegisterForAll returns the command that registers a library where every loader looks.
func (m *Machine) RegisterForAll(library string) string {
	if os.Geteuid() == 0 {
		return ui.Clmux("add", "--system", library)
	}
	// sudo has a PATH of its own, and drops the variables that a trial of the driver may need.
	return ui.Command("sudo", install.Tool(), "add", "--system", "--force", library)
}

// unregisterFromSystem has no command to offer: on Linux, an entry without a file comes from a variable.
func unregisterFromSystem(registry.Entry) Action {
	return Action{Words: "stop naming it in the loader's variables"}
}

func (m *Machine) repointInSystem(_ registry.Entry, library string) string {
	return m.RegisterForAll(library)
}
