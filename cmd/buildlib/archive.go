package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// archiveVariable is set when Go's linker runs this program, and holds the static library to write, if any.
const archiveVariable = "BUILDLIB_ARCHIVE"

// publicSymbols matches the OpenCL functions. On 32-bit Windows they have C's underscore.
var publicSymbols = []string{"--keep-global-symbol=cl[A-Z]*", "--keep-global-symbol=_cl[A-Z]*"}

// forSharedLibraryOnly is what would change the program that links the archive.
var forSharedLibraryOnly = []string{
	"--remove-section=.tbss",              // Nothing refers to it, but a linker would still make a block of TLS.
	"--remove-section=.drectve",           // It tells the linker to export cgo's functions.
	"--remove-section=.debug_gdb_scripts", // gdb would try to load Go's goroutine script.
	"--remove-section=.group",             // The linker would drop a group that the program has too, though our symbols in it are now local.
}

// These two sources go first and last, so that the library can tell its code from that of the program around it.
// See dynlib.StaticCode.
const (
	firstSource = "void freestanding_code_start(void) {}\n"
	lastSource  = "void freestanding_code_start(void);\nstatic void end(void) {}\n" +
		"void (*freestanding_static_code[2])(void) = {freestanding_code_start, end};\n"
)

// writeArchive makes a static library of the shared one's objects. It has one member, so that every symbol but the API can be local.
func (c compiler) writeArchive(archive string, linkArgs []string) error {
	inputs := slices.DeleteFunc(slices.Clone(linkArgs), func(arg string) bool { return filepath.Ext(arg) != ".o" && filepath.Ext(arg) != ".s" })
	folder := filepath.Dir(inputs[0])
	// The user's link flags may name objects too, such as the DLL's version resource.
	inputs = slices.DeleteFunc(inputs, func(input string) bool { return filepath.Dir(input) != folder })
	first, last, member := filepath.Join(folder, "first.c"), filepath.Join(folder, "last.c"), filepath.Join(folder, "clmux.o")
	if err := errors.Join(os.WriteFile(first, []byte(firstSource), 0o644), os.WriteFile(last, []byte(lastSource), 0o644)); err != nil {
		return err
	}
	if os.Getenv("GOOS") == "windows" {
		if err := c.renameUnwindTables(inputs); err != nil {
			return err
		}
	}
	// mold's partial link damages the unwind tables, so this one is always GNU ld's. With -d it gives common symbols
	// their space, so that they can be local too: MinGW's __dyn_tls_init_callback must stay the program's.
	join := slices.Concat([]string{"-fuse-ld=bfd", "-r", "-Wl,-d", "-nostdlib", "-fPIC", "-o", member, first}, inputs, []string{last})
	if err := c.run(join...); err != nil {
		return err
	}
	if err := c.runTool("objcopy", slices.Concat([]string{"--wildcard"}, publicSymbols, forSharedLibraryOnly, []string{member})...); err != nil {
		return err
	}
	return c.runTool("ar", "rcsD", archive, member)
}

// renameUnwindTables replaces each object with a copy whose .pdata has a longer name. Even in a partial link, GNU ld sorts a
// section of that exact name, but not its relocations. The wrong entries would then break the program's own exceptions.
func (c compiler) renameUnwindTables(inputs []string) error {
	for i, input := range inputs {
		if stem, isObject := strings.CutSuffix(input, ".o"); isObject {
			inputs[i] = stem + "-renamed.o"
			if err := c.runTool("objcopy", "--rename-section=.pdata=.pdata.clmux", input, inputs[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// runTool runs one of the binutils that go with the compiler.
func (c compiler) runTool(name string, args ...string) error {
	path, err := exec.Command(c[0], append(slices.Clone(c[1:]), "-print-prog-name="+name)...).Output()
	if err == nil {
		err = compiler{strings.TrimSpace(string(path))}.run(args...)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
