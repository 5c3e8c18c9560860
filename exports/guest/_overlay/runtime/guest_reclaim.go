package runtime

import (
	"internal/goarch"
	"internal/runtime/atomic"
	"unsafe"
)

// One thread at a time may allocate from a temporary heap, which is freed as a whole if nothing points into it.
var (
	guestTemporaryHeap guestArena
	// guestTemporaryOwner is that thread, or 0. guestCurrentThread is the C function that identifies one.
	guestTemporaryOwner, guestCurrentThread atomic.Uintptr
	// guestSpareChunk is used again each time. At a new address, some old number might be taken for a pointer into it.
	guestSpareChunk *guestChunk
)

func guestHeapOfThisThread() *guestArena {
	if owner := guestTemporaryOwner.Load(); owner != 0 && owner == guestThisThread() {
		return &guestTemporaryHeap
	}
	return &guestHeap
}

func guestThisThread() uintptr {
	thread, _ := guestCall(guestCurrentThread.Load(), nil, 0)
	return thread
}

// guestReclaimAfter calls run, and then frees all that it allocated, unless a variable or an older object points at
// any of that. Stacks and C's memory are not searched. If run panics or never returns, its memory is kept.
//
//go:linkname guestReclaimAfter
func guestReclaimAfter(currentThread uintptr, run func()) {
	guestKeep(guestEndTemporaryHeap())
	if spare := guestSpareChunk; spare != nil {
		guestSpareChunk = nil
		guestTemporaryHeap.add(spare)
		guestTemporaryHeap.current.Store(spare)
	}
	guestCurrentThread.Store(currentThread)
	guestTemporaryOwner.Store(guestThisThread())
	run()
	chunks := guestEndTemporaryHeap()
	if guestIsReferenced(chunks) {
		guestKeep(chunks)
		return
	}
	for chunks != nil {
		chunk := chunks
		chunks = chunk.older
		if chunks != nil || chunk.size != guestChunkSize {
			guestUnmap(unsafe.Pointer(chunk), chunk.size)
			continue
		}
		clear(chunk.bytes[:chunk.used.Load()])
		chunk.used.Store(0)
		guestSpareChunk = chunk
	}
}

func guestEndTemporaryHeap() (chunks *guestChunk) {
	guestTemporaryOwner.Store(0)
	chunks = guestTemporaryHeap.newest.Load()
	guestTemporaryHeap.newest.Store(nil)
	guestTemporaryHeap.current.Store(nil)
	return chunks
}

func guestKeep(chunks *guestChunk) {
	for chunks != nil {
		chunk := chunks
		chunks = chunk.older
		guestHeap.add(chunk)
	}
}

// guestIsReferenced takes any word that could be a pointer for one.
func guestIsReferenced(chunks *guestChunk) bool {
	for older := guestHeap.newest.Load(); older != nil; older = older.older {
		if start, end := older.span(); guestPointsInto(chunks, start, end) {
			return true
		}
	}
	module := &firstmoduledata
	return guestPointsInto(chunks, module.data, module.edata) || guestPointsInto(chunks, module.bss, module.ebss)
}

func guestPointsInto(chunks *guestChunk, start, end uintptr) bool {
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
