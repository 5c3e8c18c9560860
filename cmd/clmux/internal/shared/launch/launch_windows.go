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

// ArchitectureOf returns "" for a script.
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

// offer relies on a child inheriting the DLL folder, which is searched before the system's.
func offer(library, path string, warn func(string)) error {
	beside := filepath.Join(filepath.Dir(path), install.LibraryName)
	if files.KindOf(beside) == files.Regular && install.Identify(beside) != install.Ours {
		warn(beside + " lies beside the program, and Windows loads it before any other; rename it to run on clmux")
	}
	folder := filepath.Dir(library)
	return errors.Join(windows.SetDllDirectory(folder), prepend("PATH", folder))
}

func become(path string, command []string) (int, error) { return runToEnd(path, command[1:]) }

func supervise(path string, command []string) (Ending, error) {
	status, err := become(path, command)
	if severity := uint32(status) >> 28; severity == 0xC {
		return Ending{status, fmt.Sprintf("exception %#x", uint32(status))}, err
	}
	return Ending{Status: status}, err
}

// Repeat returns the status to exit with.
func (e Ending) Repeat() int { return e.Status }

// HandOver has another tool carry out this one's command line, and returns its exit status.
func HandOver(tool string) (int, error) { return runToEnd(tool, os.Args[1:]) }

func runToEnd(path string, args []string) (int, error) {
	program := exec.Command(path, args...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl+C is the program's to answer.
	if err := program.Run(); program.ProcessState == nil {
		return StatusCannotRun, fmt.Errorf("%s: %w", path, err)
	}
	return program.ProcessState.ExitCode(), nil
}
