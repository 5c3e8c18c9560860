package launch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ldso"
)

const (
	unversionedName = "libOpenCL.so"
	aliasName       = "clmux-alias.so"
	// unescapable holds the characters that cannot be escaped in the dynamic linker's variables.
	unescapable = " :;$"
)

// ArchitectureOf returns the GOARCH of a program, or "" for a script or a statically linked program.
func ArchitectureOf(program string) string {
	object, err := ldso.Open(program)
	if err != nil {
		return ""
	}
	defer object.File.Close()
	if !object.Dynamic {
		return "" // It loads no library itself, but its children may.
	}
	return object.Architecture()
}

// injectLibrary sets the environment so that programs load the library. It uses LD_PRELOAD, since a soname that is
// already loaded takes precedence over every search path, RPATH included. LD_LIBRARY_PATH is for programs that search
// for the file themselves.
func injectLibrary(library, path string, warn func(string)) error {
	if ldso.StartsPrivileged(path) {
		consequence := "the system may give it the installed loader instead"
		if install.HasBuiltIn(path) {
			consequence = "its built-in loader ignores the variables that name files"
		}
		warn(path + " starts privileged (setuid, setgid or file capabilities), so " + consequence)
	}
	folder, err := prepareFolder(library)
	if err != nil {
		return fmt.Errorf("cannot make a folder of links to the library: %w", err)
	}
	if strings.ContainsAny(library, unescapable) {
		library = filepath.Join(folder, install.LibraryName)
	}
	return errors.Join(
		prepend("LD_PRELOAD", library+":"+filepath.Join(folder, aliasName)),
		prepend("LD_LIBRARY_PATH", folder),
		// By default AddressSanitizer refuses to start after any preloaded library, in case that library replaces
		// malloc.
		prepend("ASAN_OPTIONS", "verify_asan_link_order=0"),
	)
}

func execProgram(path string, command []string) (int, error) {
	return StatusCannotRun, startOrRunAsScript(path, command, func(path string, command []string) error { return syscall.Exec(path, command, os.Environ()) })
}

// startOrRunAsScript starts a program. If the kernel refuses a text file with ENOEXEC, it runs the file with sh, as
// shells do.
func startOrRunAsScript(path string, command []string, start func(path string, command []string) error) error {
	err := start(path, command)
	if errors.Is(err, syscall.ENOEXEC) && !isBinary(path) {
		err = start("/bin/sh", append([]string{"sh", path}, command[1:]...))
	}
	if errno, failed := errors.AsType[syscall.Errno](err); failed {
		return fmt.Errorf("%s: %w", path, errno)
	}
	return err
}

// HandOver replaces this process with another clmux executable, given the same arguments. It returns only on a failure.
func HandOver(tool string) (int, error) {
	return StatusCannotRun, syscall.Exec(tool, append([]string{tool}, os.Args[1:]...), os.Environ())
}

func isBinary(path string) bool { return len(install.TextsIn(path, "\x00")) > 0 }

// prepareFolder returns a folder that holds only links to the library and the tool, and the alias library, so that
// putting it on the search path affects no other library. The folder is never removed, since the program's children may
// outlive it.
func prepareFolder(library string) (string, error) {
	alias, err := aliasLibrary(library)
	if err != nil {
		return "", err
	}
	if cache, err := os.UserCacheDir(); err == nil && !strings.ContainsAny(cache, unescapable) && isOwnedByUser(cache) {
		sum := sha256.Sum256([]byte(library + "\x00" + install.Tool()))
		folder := filepath.Join(cache, "clmux", fmt.Sprintf("run-%x", sum[:8]))
		if os.MkdirAll(folder, 0o755) == nil && isOwnedByUser(folder) && fillFolder(folder, library, alias) == nil {
			return folder, nil
		}
	}
	parent := os.TempDir()
	if strings.ContainsAny(parent, unescapable) || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "clmux-run-")
	if err != nil {
		return "", err
	}
	return folder, fillFolder(folder, library, alias)
}

// isOwnedByUser reports whether the effective user owns the path, or its nearest existing parent. The check keeps root,
// run with another user's HOME, from loading code out of that user's folders.
func isOwnedByUser(path string) bool {
	var status syscall.Stat_t
	for syscall.Stat(path, &status) != nil {
		if path == filepath.Dir(path) {
			return false
		}
		path = filepath.Dir(path)
	}
	return int(status.Uid) == os.Geteuid()
}

// fillFolder creates each file under a temporary name and renames it into place, since other runs may be using the
// folder.
func fillFolder(folder, library string, alias []byte) error {
	partial := filepath.Join(folder, ".partial-"+strconv.Itoa(os.Getpid()))
	_ = os.Remove(partial) // One may be left from a run that was killed.
	// The library looks for the tool beside itself.
	for name, target := range map[string]string{install.LibraryName: library, unversionedName: library, "clmux": install.Tool()} {
		path := filepath.Join(folder, name)
		if current, _ := os.Readlink(path); current == target {
			continue
		}
		if err := errors.Join(os.Symlink(target, partial), os.Rename(partial, path)); err != nil {
			return err
		}
	}
	path := filepath.Join(folder, aliasName)
	if current, _ := os.ReadFile(path); string(current) == string(alias) {
		return nil
	}
	if err := os.WriteFile(partial, alias, 0o644); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
