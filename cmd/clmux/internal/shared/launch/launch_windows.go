package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"

	"golang.org/x/sys/windows"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/internal/files"
	"clmux/internal/peimage"
)

// ArchitectureOf returns the GOARCH of a program, or "" for a script. An ARM64EC program counts as amd64.
func ArchitectureOf(program string) string {
	file, _, err := files.OpenRegular(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	image, err := peimage.FromFile(file)
	if err != nil {
		return ""
	}
	return image.Architecture()
}

// injectLibrary makes programs load the library. A child process inherits the folder given to SetDllDirectory, and
// searches it before the system folders.
func injectLibrary(library, path string, warn func(string)) error {
	beside := filepath.Join(filepath.Dir(path), install.LibraryName)
	if files.KindOf(beside) == files.Regular && install.Identify(beside) != install.Ours && !install.HasBuiltIn(path) {
		remedy := "rename it"
		if install.IsWindowsOwn(beside) {
			remedy = "copy the program to another folder"
		}
		warn(beside + " is beside the program, and Windows loads it before any other; " + remedy + " to run on clmux")
	}
	folder := filepath.Dir(library)
	return errors.Join(windows.SetDllDirectory(folder), prepend("PATH", folder))
}

func execProgram(path string, command []string) (int, error) { return runAndWait(path, command[1:]) }

func supervise(path string, command []string) (Ending, error) {
	status, err := execProgram(path, command)
	if severity := uint32(status) >> 28; severity == 0xC {
		return Ending{status, fmt.Sprintf("exception %#x", uint32(status))}, err
	}
	return Ending{Status: status}, err
}

// Reraise returns the status to exit with. Windows has no signal to raise again.
func (e Ending) Reraise() int { return e.Status }

// HandOver runs another clmux executable with this process's arguments, and returns its exit status.
func HandOver(tool string) (int, error) { return runAndWait(tool, os.Args[1:]) }

func runAndWait(path string, args []string) (int, error) {
	program := exec.Command(path, args...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // The console sends Ctrl+C to the program too, which decides what to do.
	if err := program.Run(); program.ProcessState == nil {
		return StatusCannotRun, fmt.Errorf("%s: %w", path, err)
	}
	return program.ProcessState.ExitCode(), nil
}
