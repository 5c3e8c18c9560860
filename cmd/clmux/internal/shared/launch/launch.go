// Package launch runs a program on the clmux library without installing it.
package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/registry/settings"
)

// The exit statuses that shells use for a program that did not start.
const (
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// Run runs a command with additional environment variables, and returns its exit status. On Linux it replaces this
// process with execve, and returns only on a failure.
func Run(command []string, variables map[string]string, warn func(string)) (int, error) {
	path, status, err := prepare(command, variables, warn)
	if err != nil {
		return status, err
	}
	return execProgram(path, command)
}

// Ending is how a program ended.
type Ending struct {
	// Status is the exit status. On Linux it is 128 plus the signal's number if a signal ended the program.
	Status int
	// Cause names the signal or exception that ended the program. It is empty after a normal exit.
	Cause string
}

// Supervise is like Run, but always runs the program as a child, so that the caller can continue once it has ended.
func Supervise(command []string, variables map[string]string, warn func(string)) (Ending, error) {
	path, status, err := prepare(command, variables, warn)
	if err != nil {
		return Ending{Status: status}, err
	}
	return supervise(path, command)
}

// NotIgnored returns those of the signals that this process does not ignore. Only they may be caught:
// under nohup, for example, SIGHUP must stay ignored here and in any child. Go's runtime
// overwrites an inherited SIG_IGN for most signals before main runs, but keeps it for SIGHUP and SIGINT.
func NotIgnored(signals ...os.Signal) []os.Signal {
	return slices.DeleteFunc(slices.Clone(signals), signal.Ignored)
}

// prepare finds the program, and changes this process's environment so that a program started from it loads clmux.
func prepare(command []string, variables map[string]string, warn func(string)) (path string, status int, err error) {
	path, err = exec.LookPath(command[0])
	if lookup, ok := errors.AsType[*exec.Error](err); ok {
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return "", StatusNotFound, errors.New(command[0] + ": no such program")
		}
		return "", StatusCannotRun, fmt.Errorf("%s: %w", command[0], lookup.Err)
	}
	arch := ArchitectureOf(path)
	if arch == "" {
		arch = runtime.GOARCH
	}
	library := install.Library(arch)
	if library == "" && !install.HasBuiltIn(path) {
		return "", StatusCannotRun, fmt.Errorf("there is no clmux %s for %s beside %s or in its prefix", install.LibraryName, arch, install.Tool())
	}
	// A loader that is built into the program has no other way to find the tool.
	if err := os.Setenv(settings.Variable("tool"), install.Tool()); err != nil {
		return "", StatusCannotRun, err
	}
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return "", StatusCannotRun, err
		}
	}
	if library == "" {
		return path, 0, nil
	}
	return path, StatusCannotRun, injectLibrary(library, path, warn)
}

// prepend puts an item at the front of a PATH-style environment variable.
func prepend(variable, item string) error {
	if rest := os.Getenv(variable); rest != "" {
		item += string(os.PathListSeparator) + rest
	}
	return os.Setenv(variable, item)
}
