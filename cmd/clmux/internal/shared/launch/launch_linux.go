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
	// listSyntax holds the characters that cannot be escaped in the dynamic linker's variables.
	listSyntax = " :;$"
)

// ArchitectureOf returns "" for a script.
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

// offer preloads the library, since a name that is loaded already beats every
// search path, RPATH included. The search path serves programs that look for the file.
func offer(library, path string, warn func(string)) error {
	if ldso.StartsPrivileged(path) {
		warn(path + " starts privileged (setuid, setgid or file capabilities), so the system may give it the installed loader instead")
	}
	folder, err := prepareFolder(library)
	if err != nil {
		return fmt.Errorf("cannot make a folder of links to the library: %w", err)
	}
	if strings.ContainsAny(library, listSyntax) {
		library = filepath.Join(folder, install.LibraryName)
	}
	return errors.Join(
		prepend("LD_PRELOAD", library+":"+filepath.Join(folder, aliasName)),
		prepend("LD_LIBRARY_PATH", folder),
		// AddressSanitizer refuses to start behind any preloaded library, lest it replace malloc.
		prepend("ASAN_OPTIONS", "verify_asan_link_order=0"),
	)
}

func become(path string, command []string) (int, error) {
	return StatusCannotRun, orAsScript(path, command, func(path string, command []string) error { return syscall.Exec(path, command, os.Environ()) })
}

// orAsScript gives sh a text file that the kernel will not start, as shells do.
func orAsScript(path string, command []string, start func(path string, command []string) error) error {
	err := start(path, command)
	if errors.Is(err, syscall.ENOEXEC) && !isBinary(path) {
		err = start("/bin/sh", append([]string{"sh", path}, command[1:]...))
	}
	if errno, failed := errors.AsType[syscall.Errno](err); failed {
		return fmt.Errorf("%s: %w", path, errno)
	}
	return err
}

// HandOver has another tool carry out this one's command line. It returns only on a failure.
func HandOver(tool string) (int, error) {
	return StatusCannotRun, syscall.Exec(tool, append([]string{tool}, os.Args[1:]...), os.Environ())
}

func isBinary(path string) bool { return len(install.TextsIn(path, "\x00")) > 0 }

// prepareFolder returns a folder that holds the loader and no other library, so
// that putting it on the search path changes nothing else. It outlives the
// program, whose children may still need it.
func prepareFolder(library string) (string, error) {
	alias, err := aliasFor(library)
	if err != nil {
		return "", err
	}
	if cache, err := os.UserCacheDir(); err == nil && !strings.ContainsAny(cache, listSyntax) && isOwnedByUser(cache) {
		sum := sha256.Sum256([]byte(library + "\x00" + install.Tool()))
		folder := filepath.Join(cache, "clmux", fmt.Sprintf("run-%x", sum[:8]))
		if os.MkdirAll(folder, 0o755) == nil && isOwnedByUser(folder) && fill(folder, library, alias) == nil {
			return folder, nil
		}
	}
	parent := os.TempDir()
	if strings.ContainsAny(parent, listSyntax) || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "clmux-run-")
	if err != nil {
		return "", err
	}
	return folder, fill(folder, library, alias)
}

// isOwnedByUser keeps root, with another user's HOME, from loading code out of that user's folders.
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

// fill renames each file into place, since other runs may be using the folder.
func fill(folder, library string, alias []byte) error {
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
