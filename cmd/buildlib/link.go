package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// compilerVariable is set when Go's linker runs this program, and holds the real C compiler.
const compilerVariable = "BUILDLIB_LINK_WITH"

// exportsAreOurs keeps Go's linker from adding a .def file of its own on Windows. The C compiler never sees it.
const exportsAreOurs = "-Wl,--export-all-symbols"

const ehFrame, ehFrameAlias = ".eh_frame", ".eh_alias"

// protectGOT is a linker script that moves the GOT into RELRO, which is read-only after loading.
const protectGOT = "SECTIONS { .got : { *(.got.plt) *(.igot.plt) *(.got) *(.igot) } } INSERT AFTER .dynamic;\n"

// compiler is a command with its flags.
type compiler []string

func (c compiler) run(args ...string) error {
	command := exec.Command(c[0], slices.Concat(c[1:], args)...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}

// linksWithGNULd reports whether the flags choose GNU ld. It ignores a failure to run, which the link itself will report.
func (c compiler) linksWithGNULd(args []string) bool {
	version, _ := exec.Command(c[0], slices.Concat(c[1:], args, []string{"-Wl,--version"})...).Output()
	return bytes.HasPrefix(version, []byte("GNU ld"))
}

// link edits the object that holds all the Go, adds unwind tables for it, and runs the C compiler.
func (c compiler) link(args []string) error {
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == exportsAreOurs })
	at := slices.IndexFunc(args, func(arg string) bool { return filepath.Base(arg) == "go.o" })
	if at < 0 { // Go's linker is testing which flags the compiler accepts.
		return c.run(args...)
	}
	inputs, err := c.editObject(args[at])
	if err != nil {
		return err
	}
	args = slices.Concat(args[:at], inputs, args[at+1:])
	if archive := os.Getenv(archiveVariable); archive != "" {
		if err := c.writeArchive(archive, args[at:]); err != nil {
			return err
		}
	}
	if processors[os.Getenv("GOARCH")].gotOutsideRELRO && c.linksWithGNULd(args) {
		script := filepath.Join(filepath.Dir(args[at]), "got.ld")
		if err := os.WriteFile(script, []byte(protectGOT), 0o644); err != nil {
			return err
		}
		args = append(args, "-Wl,-z,now", "-T", script)
	}
	return c.run(append(args, "-Wl,--gc-sections")...)
}

// editObject returns the files to link in place of the object.
func (c compiler) editObject(path string) ([]string, error) {
	o, err := readObject(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	frames, err := readFrames(o)
	if err != nil {
		return nil, err
	}
	if err := checkFrameSizes(o, frames); err != nil {
		return nil, err
	}
	target := processors[o.arch]
	if target.patch != nil {
		if err := target.patch(o, frames); err != nil {
			return nil, err
		}
	}
	if !o.isPE {
		// Debuggers would prefer Go's .debug_frame, which describes the code as it was before the edits.
		// gdb would also try to load Go's goroutine script in every host.
		o.excludeSections(".debug_frame", ".debug_gdb_scripts")
	}
	if err := os.WriteFile(path, o.content, 0o644); err != nil {
		return nil, err
	}
	// Go's linker writes the tables that this target uses.
	if o.isPE && o.arch == "amd64" {
		return []string{path}, nil
	}
	assembly, err := newUnwindTables(o, target.relocation)
	if err != nil {
		return nil, err
	}
	if o.isPE && o.arch == "arm64" {
		if err := assembly.writeARM64Pdata(o, frames); err != nil {
			return nil, err
		}
	} else {
		target.writeTables(assembly, o, frames)
	}
	tables := filepath.Join(filepath.Dir(path), "unwind.s")
	if err := os.WriteFile(tables, assembly.Bytes(), 0o644); err != nil || o.isPE {
		return []string{path, tables}, err
	}
	// An ELF linker indexes unwind tables only if they are in the same object as their code, so a partial link joins the two.
	// That link would complain about a section named .eh_frame, so the section has another name until afterwards.
	joined := filepath.Join(filepath.Dir(path), "joined.o")
	if err := c.run(slices.Concat(target.joinFlags, []string{"-r", "-nostdlib", "-o", joined, path, tables})...); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(joined)
	if err != nil {
		return nil, err
	}
	return []string{joined}, os.WriteFile(joined, bytes.ReplaceAll(content, []byte(ehFrameAlias), []byte(ehFrame)), 0o644)
}
