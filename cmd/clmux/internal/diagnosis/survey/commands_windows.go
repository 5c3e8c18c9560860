package survey

import (
	"path/filepath"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/registry"
)

// SetAside returns the command that renames a file, so that nothing finds it.
func SetAside(path string) string {
	path, _ = filepath.Abs(path)
	return ui.Literal("move", path, path+SetAsideEnding)
}

// writeLine may leave quotes and a space around the line, which clmux drops. No other loader on Windows reads files.
func writeLine(path, line string) string {
	if ui.Literal(path, line) == "" {
		return ""
	}
	return ui.Command("echo", line) + " > " + ui.Command(path)
}

func setValue(library, number string) string {
	return ui.Literal("reg", "add", registry.KeyOrigin(registry.VendorsKey), "/v", library, "/t", "REG_DWORD", "/d", number, "/f")
}

// RegisterForAll returns the command that registers a library where every loader looks.
func (*Machine) RegisterForAll(library string) string { return setValue(library, "0") }

func unregisterFromSystem(entry registry.Entry) Action {
	switch {
	case entry.Library == "":
		return Action{Words: "correct " + entry.Origin}
	case entry.Origin == registry.KeyOrigin(registry.VendorsKey):
		return Action{"turn it off in the registry, as an administrator", setValue(entry.Library, "1")}
	case entry.Origin == registry.KeyOrigin(registry.LayersKey):
		return Action{"take it out of the registry, as an administrator", ui.Literal("reg", "delete", entry.Origin, "/v", entry.Library, "/f")}
	default:
		return Action{Words: "uninstall it, since it registers itself in " + entry.Origin}
	}
}

func (m *Machine) repointInSystem(entry registry.Entry, library string) string {
	if removal := unregisterFromSystem(entry); removal.Command != "" {
		return ui.Then(m.RegisterForAll(library), removal.Command)
	}
	return m.RegisterForAll(library)
}
