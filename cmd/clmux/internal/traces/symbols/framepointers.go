package symbols

import (
	"debug/elf"
	"encoding/binary"
	"slices"
)

// frameRecord describes the pair of words that a walk by frame pointers reads: the caller's frame pointer, and then the return address.
type frameRecord struct {
	// at is the frame pointer's DWARF number, and the pair's offset from it.
	at       location
	wordSize int64
}

var frameRecords = map[elf.Machine]frameRecord{
	elf.EM_386:     {location{5, 0}, 4},
	elf.EM_X86_64:  {location{6, 0}, 8},
	elf.EM_AARCH64: {location{29, 0}, 8},
	elf.EM_RISCV:   {location{8, -16}, 8},
}

// keepsFramePointer reports whether the unwind table shows that, at an address, the frame pointer leads to the function's own frame record.
// It may panic on damaged input.
func (m *image) keepsFramePointer(entries []unwindEntry, address uint64) bool {
	record, isKnown := frameRecords[m.machine]
	i := slices.IndexFunc(entries, func(e unwindEntry) bool { return e.start <= address && address < e.end })
	if !isKnown || i < 0 {
		return false
	}
	rules, ok := entries[i].rulesAt(address, record.at.register)
	saved := rules.framePointer
	switch {
	case !ok:
		return false
	case saved == record.at: // GCC has realigned the stack on x86, and has copied the return address into the record.
		return true
	case saved.register != fromCFA || rules.returnAddress != location{fromCFA, saved.offset + record.wordSize}:
		return false
	case rules.cfa.register == record.at.register:
		return rules.cfa.offset+saved.offset == record.at.offset
	}
	return m.machine == elf.EM_AARCH64 && m.pointsX29At(&entries[i], saved.offset)
}

// pointsX29At reports whether an arm64 function sets its frame pointer to an offset from the CFA. GCC's
// unwind table does not say, since it describes a frame by the stack pointer whether or not there is a frame pointer.
func (m *image) pointsX29At(entry *unwindEntry, offset int64) bool {
	const addX29SP, immediateShift, immediateMask = 0x910003fd, 10, 0xfff // add x29, sp, #immediate
	const x29, sp, longestSearch = 29, 31, 64 << 10
	code := m.codeAt(entry.start, min(entry.end-entry.start, longestSearch))
	for at := 0; at+4 <= len(code); at += 4 {
		if instruction := binary.LittleEndian.Uint32(code[at:]); instruction&^(immediateMask<<immediateShift) == addX29SP {
			rules, ok := entry.rulesAt(entry.start+uint64(at), x29)
			return ok && rules.cfa == location{sp, int64(instruction>>immediateShift&immediateMask) - offset}
		}
	}
	return false
}
