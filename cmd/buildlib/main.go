// Command buildlib builds a Go package as a shared library that has no scheduler
// and no collector: its Go runs on the caller's thread and stack, as C would.
// docs/internals.md says what is replaced, and CONTRIBUTING.md how to move to a new Go release.
//
//	buildlib -o FILE [-archive FILE] [-arch GOARCH] [-os GOOS] [-cc COMPILER] [-ldflags FLAGS] PACKAGE
//	buildlib -vet [-arch GOARCH] [-os GOOS] [-cc COMPILER]
//	buildlib -signatures FOLDER PACKAGE GOOS-GOARCH...
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
)

// options are the command's flags.
type options struct {
	output, goos, goarch string
	compiler, linkFlags  string
	archive, signatures  string
	vet, untested        bool
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "buildlib:", err)
		os.Exit(1)
	}
}

func run() error {
	// Go's linker runs this program again, in place of the C compiler.
	if command := os.Getenv(compilerVariable); command != "" {
		return compiler(strings.Fields(command)).link(os.Args[1:])
	}
	var o options
	flag.StringVar(&o.output, "o", "", "the library to write")
	flag.StringVar(&o.archive, "archive", "", "a static library to write too")
	flag.StringVar(&o.goos, "os", runtime.GOOS, "the target's GOOS")
	flag.StringVar(&o.goarch, "arch", runtime.GOARCH, "the target's GOARCH")
	flag.StringVar(&o.compiler, "cc", cmp.Or(os.Getenv("CC"), "cc"), "the target's C compiler")
	flag.StringVar(&o.linkFlags, "ldflags", "", "flags for the C compiler's link")
	flag.StringVar(&o.signatures, "signatures", "", "write this Go release's list of signatures in a folder, and build nothing")
	flag.BoolVar(&o.vet, "vet", false, "run go vet on the replaced packages, and build nothing")
	flag.BoolVar(&o.untested, "untested", false, "go on with a Go release that has not been tested")
	flag.Parse()
	switch {
	case o.vet:
		return withOverlay(o, (*toolchain).vet)
	case o.signatures != "" && flag.NArg() > 1:
		return writeSignatures(o, flag.Arg(0), flag.Args()[1:])
	case o.signatures != "":
		return errors.New("give -signatures FOLDER, one package and its targets")
	case o.output == "" || flag.NArg() != 1:
		return errors.New("give -o FILE and one package")
	}
	return withOverlay(o, func(tools *toolchain, replacements *overlay) error {
		// Go would keep an output that it considers up to date, even if the link step or its inputs have changed.
		if err := o.removeOutputs(); err != nil {
			return err
		}
		if err := tools.build(replacements, o, flag.Arg(0)); err != nil {
			return errors.Join(err, o.removeOutputs())
		}
		return nil
	})
}

func (o options) removeOutputs() error {
	for _, path := range []string{o.output, o.archive} {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// withOverlay writes the overlay for a target in a scratch folder, which lasts until use returns.
func withOverlay(o options, use func(*toolchain, *overlay) error) error {
	scratch, err := os.MkdirTemp("", "buildlib-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	tools, err := newToolchain(o, scratch)
	if err != nil {
		return err
	}
	replacements, err := writeOverlay(tools, scratch)
	if err != nil {
		return err
	}
	return use(tools, replacements)
}
