package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

const (
	maxPatternSize = 128
	// maxSeedSize limits the temporary buffer of a fill. It is a multiple of every pattern size.
	maxSeedSize = 64 << 10
)

// fill holds the arguments of clEnqueueFillBuffer.
type fill struct {
	queue, buffer        uint64
	pattern, patternSize uint64
	offset, size         uint64
	wait                 waitList
	event                uint64
}

// fillBuffer copies a short run of the pattern (the seed) to the start of the region, and then repeatedly doubles the
// filled part. Each copy waits for the previous one's event, so it works in an out-of-order queue and never blocks
// the host.
func (t *Translator) fillBuffer(call *Call) cl.Status {
	args := &call.Args
	f := fill{args[0], args[1], args[2], args[3], args[4], args[5], waitList{args[6], args[7]}, args[8]}
	if status := t.checkFill(call, &f); status != cl.Success {
		return status
	}
	if f.size == 0 {
		return t.enqueueNoOp(call, f.queue, f.wait, f.event)
	}
	last, next := &call.scratch().events[0], &call.scratch().events[1]
	*last, *next = 0, 0 // Releasing dereferences them, so they must be NULL if the driver does not write them.
	filled := min(f.size, maxSeedSize)
	seed, status := t.seedBuffer(call, &f, int(filled))
	if status != cl.Success {
		return status
	}
	status = t.vendor.Call(cl.EnqueueCopyBuffer, f.queue, seed, f.buffer, 0, f.offset, filled, f.wait.count, f.wait.events, address(last))
	t.vendor.Call(cl.ReleaseMemObject, seed)
	if status != cl.Success {
		return status
	}
	for filled < f.size {
		step := min(filled, f.size-filled)
		status = t.vendor.Call(cl.EnqueueCopyBuffer, f.queue, f.buffer, f.buffer, f.offset, f.offset+filled, step, 1, address(last), address(next))
		if status != cl.Success {
			break
		}
		t.vendor.Call(cl.ReleaseEvent, uint64(*last))
		*last, filled = *next, filled+step
	}
	return t.returnEvent(*last, status, f.event)
}

// checkFill validates the arguments up front. Otherwise some errors would appear after part of the region was
// written.
func (t *Translator) checkFill(call *Call, f *fill) cl.Status {
	switch {
	case f.buffer == 0:
		return cl.InvalidMemObject
	case f.pattern == 0 || f.patternSize == 0 || f.patternSize > maxPatternSize || f.patternSize&(f.patternSize-1) != 0:
		return cl.InvalidValue
	case (f.offset|f.size)&(f.patternSize-1) != 0:
		return cl.InvalidValue
	case !f.wait.isValid():
		return cl.InvalidEventWaitList
	}
	kind, status := t.number(call, cl.GetMemObjectInfo, f.buffer, memType, 4)
	if status != cl.Success {
		return status
	}
	if kind != memObjectBuffer {
		return cl.InvalidMemObject
	}
	limit, status := t.number(call, cl.GetMemObjectInfo, f.buffer, memSize, wordSize)
	if status == cl.Success && (f.offset > limit || f.size > limit-f.offset) {
		return cl.InvalidValue
	}
	return status
}

// seedBuffer returns a buffer that holds size bytes of the pattern.
func (t *Translator) seedBuffer(call *Call, f *fill, size int) (uint64, cl.Status) {
	seed := call.scratch().bytes[:]
	if size > len(seed) {
		var large native.Scratch
		defer large.Release()
		block, ok := large.Take(size)
		if !ok {
			return 0, cl.OutOfHostMemory
		}
		seed = block.Bytes()
	}
	filled := copy(seed, native.SliceAt[byte](uintptr(f.pattern), int(f.patternSize)))
	for filled < size {
		filled += copy(seed[filled:size], seed[:filled])
	}
	return t.privateBuffer(call, f.queue, address(&seed[0]), uint64(size))
}
