package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// processor is what a GOARCH needs besides its _overlay/runtime/cgo/gcc_*.S.
type processor struct {
	// env is added to the go command's environment.
	env []string
	// patch, if set, edits Go's code or its unwind rows. See patch.go.
	patch func(*object, *frames) error
	// writeTables writes the unwind tables. See unwind.go.
	writeTables func(*unwindTables, *object, *frames)
	// relocation is for the addresses in an .eh_frame, if the assembler's default would be wrong.
	relocation string
	// joinFlags are for the partial link that joins the unwind tables to Go's object.
	joinFlags []string
	// gotOutsideRELRO says that GNU ld's own script may leave the GOT writable.
	gotOutsideRELRO bool
}

var processors = map[string]processor{
	"386":   {patch: removeTLSAccess, writeTables: (*unwindTables).writeEHFrame},
	"amd64": {patch: removeTLSAccess, writeTables: (*unwindTables).writeEHFrame},
	"arm": {
		writeTables: (*unwindTables).writeARMIndex,
		env:         []string{"GOARM=7"},      // For an older Arm, Go's 64-bit atomics take locks.
		joinFlags:   []string{"-fuse-ld=bfd"}, // After mold's partial link, the index is wrong.
	},
	"arm64": {patch: fixARM64, writeTables: (*unwindTables).writeEHFrame},
	"riscv64": {
		patch: trustSecondSave, writeTables: (*unwindTables).writeEHFrame,
		// The assembler would write a pair of relocations, which the linker gets wrong when it moves a record.
		relocation:      "R_RISCV_32_PCREL",
		gotOutsideRELRO: true, // with binutils 2.40
	},
}

func processorNamed(goarch string) (processor, error) {
	p, known := processors[goarch]
	if !known {
		return p, fmt.Errorf("GOARCH is %s, and the library runs on %s; CONTRIBUTING.md says how to add a processor",
			goarch, strings.Join(slices.Sorted(maps.Keys(processors)), ", "))
	}
	return p, nil
}
