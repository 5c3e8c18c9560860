package recorder

import (
	"sync/atomic"
	"unsafe"

	"clmux/internal/dynlib"
	"clmux/internal/tracefile"
)

// modules are the address ranges of the callers for which the trace already has a Module record.
type modules struct {
	count  atomic.Uint32
	ranges [256]struct{ start, end atomic.Uintptr }
}

// NoteCaller writes a Module record for the executable or library that holds a return address, unless it has one or the list is full.
func (r *Recorder) NoteCaller(thread uint32, address uintptr) {
	m := &r.modules
	count := min(int(m.count.Load()), len(m.ranges))
	for i := range count {
		if known := &m.ranges[i]; address < known.end.Load() && address >= known.start.Load() {
			return
		}
	}
	if count < len(m.ranges) && !r.IsStopped() {
		dynlib.WithCodeAt(address, func(code dynlib.Code) { r.addModule(thread, code) })
	}
}

func (r *Recorder) addModule(thread uint32, code dynlib.Code) {
	r.Write(thread, tracefile.Module, unsafe.Slice(unsafe.StringData(code.Path), len(code.Path)), 0, uint64(code.Start), uint64(code.End), code.Offset)
	if i := int(r.modules.count.Add(1)) - 1; i < len(r.modules.ranges) {
		r.modules.ranges[i].start.Store(code.Start)
		r.modules.ranges[i].end.Store(code.End)
	}
}
