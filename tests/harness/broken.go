package harness

import (
	"debug/elf"
	"encoding/binary"
	"os"
)

// Fault is one way in which a Linux library can be unusable.
type Fault struct {
	Name    string
	Reason  string // the reason that the loader gives for skipping it as a driver
	Mention string // text that the explanation must contain, if any
	content func(s *Scenario) []byte
}

// Faults holds one of each kind.
var Faults = []Fault{
	{"absent", "missing library", "libbroken.so", nil},
	{"absent dependency", "missing dependency", "libabsent.so.7", func(s *Scenario) []byte {
		return s.plainLibrary("-Wl,--no-as-needed", Native().Shared(s.t, FakeSource("broken.c"), "-Wl,-soname,libabsent.so.7"))
	}},
	{"undefined symbol", "undefined symbol", "absent_symbol", func(s *Scenario) []byte {
		return s.plainLibrary("-DNEEDS_SYMBOL", "-Wl,-z,lazy")
	}},
	{"other machine", "wrong architecture", "", func(s *Scenario) []byte {
		const machineOffset = 18
		content := s.plainLibrary()
		binary.NativeEndian.PutUint16(content[machineOffset:], uint16(elf.EM_SPARCV9))
		return content
	}},
	{"other word size", "wrong architecture", "", func(s *Scenario) []byte {
		content := s.plainLibrary()
		content[elf.EI_CLASS] ^= byte(elf.ELFCLASS32 | elf.ELFCLASS64)
		return content
	}},
	{"cut in its segments", "truncated", "", func(s *Scenario) []byte { return s.plainLibrary()[:2048] }},
	{"cut in its header", "truncated", "", func(s *Scenario) []byte { return s.plainLibrary()[:30] }},
	{"text", "not a library", "", func(*Scenario) []byte {
		return []byte("This file holds text, and enough of it to fill the place of an ELF header.\n")
	}},
	{"unrelated", "not a driver", "", func(s *Scenario) []byte { return s.plainLibrary() }},
}

// Broken writes lib/libbroken.so with the fault, and returns its path.
func (s *Scenario) Broken(fault Fault) string {
	s.t.Helper()
	path := s.Path(Libraries, "libbroken.so")
	if fault.content != nil {
		writeFile(s.t, path, fault.content(s), 0o755)
	}
	return path
}

func (s *Scenario) plainLibrary(flags ...string) []byte {
	return must(os.ReadFile(Native().Shared(s.t, append([]string{FakeSource("broken.c")}, flags...)...)))
}
