package symbols

import (
	"debug/dwarf"
	"slices"
)

// StackFrame is what a search of a recorded stack for the user's own line needs to know about a return address.
// Without debug information, the code is neither a header's nor the user's.
type StackFrame struct {
	// IsHeader is set for the code of the OpenCL bindings, Boost and the C++ library, unless it is inlined in other code.
	IsHeader bool
	// IsUsers is set for any other C++ code. C code that calls a header's is the C library, running a destructor or a once function.
	IsUsers bool
	// LeadsToCaller is set if the next recorded address is this function's own return address.
	LeadsToCaller bool
}

// StackFrame describes a return address, which is given as for Caller.
func (t *Table) StackFrame(offset uint64) (frame StackFrame) {
	place := t.Caller(offset)
	if t.image == nil {
		return frame
	}
	address, ok := t.image.callAddress(offset)
	if !ok {
		return frame
	}
	frame.IsHeader = libraryHeader.MatchString(place.File)
	frame.IsUsers = place.File != "" && !frame.IsHeader && !t.unitAt(address).isC()
	frame.LeadsToCaller = t.image.isWalkedByTables
	if !frame.LeadsToCaller {
		ignorePanic(func() { frame.LeadsToCaller = t.image.keepsFramePointer(t.unwindEntries(), address) })
	}
	return frame
}

func (t *Table) unwindEntries() []unwindEntry {
	if !t.unwindLoaded {
		t.unwindLoaded = true
		t.unwind = readUnwindEntries(t.image.section(unwindSection), t.image.unwindAddress)
	}
	return t.unwind
}

func (u *unit) isC() bool {
	const c89, c, c99, c11, c17 = 0x01, 0x02, 0x0c, 0x1d, 0x2c
	language, _ := u.entry.Val(dwarf.AttrLanguage).(int64)
	return slices.Contains([]int64{c89, c, c99, c11, c17}, language)
}
