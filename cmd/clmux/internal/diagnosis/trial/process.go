package trial

import (
	"os/exec"
	"path/filepath"

	"clmux/internal/files"
	"clmux/registry"
)

// Process describes the tool's process as if it were a program, given by name or path, so that the
// program's sections of the settings apply, and its prefix's drivers. With "" it has neither.
func Process(program string) registry.Process {
	var names []string
	if program != "" {
		names = append(names, filepath.Base(program))
	}
	executable := findExecutable(program)
	if executable != "" {
		names = append(names, filepath.Base(executable))
	}
	process := registry.CurrentProcess()
	process.Names, process.Executable = func() []string { return names }, func() string { return executable }
	return process
}

// findExecutable returns the file that a command would run, or "".
func findExecutable(command string) string {
	path, err := exec.LookPath(command)
	if err != nil && filepath.Base(command) != command && files.KindOf(command) == files.Regular {
		path, err = command, nil // A plug-in need not be executable.
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	return path
}
