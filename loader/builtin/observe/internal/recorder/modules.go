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
	// retryAt is the time in ticks before which no caller is looked up, since a look-up has just failed.
	retryAt atomic.Uint64
}

// KnowsCaller reports whether the trace has a Module record for the executable or library that holds a return address.
func (r *Recorder) KnowsCaller(address uintptr) bool {
	for i := range min(int(r.modules.count.Load()), len(r.modules.ranges)) {
		if known := &r.modules.ranges[i]; address < known.end.Load() && address >= known.start.Load() {
			return true
		}
	}
	return false
}

// AddCaller writes that Module record, unless the list of modules is full or the module cannot be found now.
func (r *Recorder) AddCaller(thread uint32, address uintptr) {
	ticks := r.calibration.clock.Ticks()
	if int(r.modules.count.Load()) >= len(r.modules.ranges) || r.IsStopped() || ticks < r.modules.retryAt.Load() {
		return
	}
	dynlib.WithCodeAt(address, func(code dynlib.Code) { r.addModule(thread, code) })
	if !r.KnowsCaller(address) {
		// A shortage of descriptors passes, but a process without /proc should not pay for a try in every call.
		const pause = 1 << 20 // at most about a millisecond
		r.modules.retryAt.Store(ticks + pause)
	}
}

func (r *Recorder) addModule(thread uint32, code dynlib.Code) {
	r.Write(thread, tracefile.Module, unsafe.Slice(unsafe.StringData(code.Path), len(code.Path)), 0, uint64(code.Start), uint64(code.End), code.Offset)
	if i := int(r.modules.count.Add(1)) - 1; i < len(r.modules.ranges) {
		r.modules.ranges[i].start.Store(code.Start)
		r.modules.ranges[i].end.Store(code.End)
	}
}
