package runtime

import (
	"internal/goarch"
	"internal/runtime/atomic"
	"unsafe"
)

// One thread at a time may allocate from a temporary heap, which is freed as a whole if nothing points into it.
var (
	freestandingTemporaryHeap freestandingArena
	// freestandingTemporaryOwner is that thread, or 0. freestandingCurrentThread is the C function that identifies one.
	freestandingTemporaryOwner, freestandingCurrentThread atomic.Uintptr
	// freestandingSpareChunk is reused as the first chunk of each temporary heap. If that were at a new
	// address each time, some existing integer would sooner or later be mistaken for a pointer into it.
	freestandingSpareChunk *freestandingChunk
)

func freestandingHeapOfThisThread() *freestandingArena {
	if owner := freestandingTemporaryOwner.Load(); owner != 0 && owner == freestandingThisThread() {
		return &freestandingTemporaryHeap
	}
	return &freestandingHeap
}

func freestandingThisThread() uintptr {
	thread, _ := freestandingCall(freestandingCurrentThread.Load(), nil, 0)
	return thread
}

// freestandingReclaimAfter calls run, and then frees all that it allocated, unless a variable or an older object points at
// any of that. Stacks and C's memory are not searched. If run panics or never returns, its memory is kept.
//
//go:linkname freestandingReclaimAfter
func freestandingReclaimAfter(currentThread uintptr, run func()) {
	freestandingKeep(freestandingEndTemporaryHeap())
	if spare := freestandingSpareChunk; spare != nil {
		freestandingSpareChunk = nil
		freestandingTemporaryHeap.add(spare)
		freestandingTemporaryHeap.current.Store(spare)
	}
	freestandingCurrentThread.Store(currentThread)
	freestandingTemporaryOwner.Store(freestandingThisThread())
	run()
	chunks := freestandingEndTemporaryHeap()
	if freestandingIsReferenced(chunks) {
		freestandingKeep(chunks)
		return
	}
	for chunks != nil {
		chunk := chunks
		chunks = chunk.older
		if chunks != nil || chunk.size != freestandingChunkSize {
			freestandingUnmap(unsafe.Pointer(chunk), chunk.size)
			continue
		}
		clear(chunk.bytes[:chunk.used.Load()])
		chunk.used.Store(0)
		freestandingSpareChunk = chunk
	}
}

func freestandingEndTemporaryHeap() (chunks *freestandingChunk) {
	freestandingTemporaryOwner.Store(0)
	chunks = freestandingTemporaryHeap.newest.Load()
	freestandingTemporaryHeap.newest.Store(nil)
	freestandingTemporaryHeap.current.Store(nil)
	return chunks
}

func freestandingKeep(chunks *freestandingChunk) {
	for chunks != nil {
		chunk := chunks
		chunks = chunk.older
		freestandingHeap.add(chunk)
	}
}

// freestandingIsReferenced scans conservatively: any word whose value lies in one of the chunks counts as a pointer.
func freestandingIsReferenced(chunks *freestandingChunk) bool {
	for older := freestandingHeap.newest.Load(); older != nil; older = older.older {
		if start, end := older.span(); freestandingPointsInto(chunks, start, end) {
			return true
		}
	}
	module := &firstmoduledata
	return freestandingPointsInto(chunks, module.data, module.edata) || freestandingPointsInto(chunks, module.bss, module.ebss)
}

func freestandingPointsInto(chunks *freestandingChunk, start, end uintptr) bool {
	for ; chunks != nil; chunks = chunks.older {
		lowest, highest := chunks.span()
		for _, word := range unsafe.Slice((*uintptr)(unsafe.Pointer(start)), (end-start)/goarch.PtrSize) {
			if word-lowest <= highest-lowest {
				return true
			}
		}
	}
	return false
}
