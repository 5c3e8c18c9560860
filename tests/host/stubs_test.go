//go:build linux

package host

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// withHeadersMoved copies a 64-bit program with its segment headers at the end, as optimisers such as BOLT leave them.
func withHeadersMoved(t *testing.T, s *harness.Scenario, program string) string {
	const offset = 16 << 20 // past the end of a program that has the static library
	content, err := os.ReadFile(program)
	require.NoError(t, err)
	var header elf.Header64
	_, err = binary.Decode(content, binary.NativeEndian, &header)
	require.NoError(t, err)
	segments := make([]elf.Prog64, header.Phnum)
	_, err = binary.Decode(content[header.Phoff:], binary.NativeEndian, segments)
	require.NoError(t, err)

	own := &segments[slices.IndexFunc(segments, func(p elf.Prog64) bool { return elf.ProgType(p.Type) == elf.PT_PHDR })]
	own.Vaddr, own.Off = own.Vaddr-own.Off+offset, offset
	own.Filesz += uint64(header.Phentsize)
	own.Memsz = own.Filesz
	load := *own
	load.Type, load.Align = uint32(elf.PT_LOAD), 4096
	header.Phoff, header.Phnum = offset, header.Phnum+1

	_, err = binary.Encode(content, binary.NativeEndian, header)
	require.NoError(t, err)
	content, err = binary.Append(append(content, make([]byte, offset-len(content))...), binary.NativeEndian, append(segments, load))
	require.NoError(t, err)
	moved := s.Write("moved", string(content))
	require.NoError(t, os.Chmod(moved, 0o755))
	return moved
}

func TestAProgramsStubInADriversTableIsNotCalled(t *testing.T) {
	program := harness.Program(t, "-fno-pic", "-no-pie", "testdata/stubs.c")
	for name, second := range map[string]bool{"first table": false, "second table": true} {
		driver := harness.Driver{
			Name: "fake", SecondTable: second, Exports: harness.ExportAll,
			Slots: map[string]harness.Slot{"clFlush": harness.GlobalExport},
		}
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			s.AddDriver(driver)
			s.Run(program).Silent()
		})
		t.Run(name+", with the program's headers moved", func(t *testing.T) {
			needsNativeTools(t)
			s := harness.New(t)
			s.AddDriver(driver)
			s.Run(withHeadersMoved(t, s, program)).Silent()
		})
	}
}
