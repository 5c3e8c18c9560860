package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/atomic"
	"unsafe"
)

const (
	freestandingChunkSize   = 256 << 10
	freestandingAlignment   = 8
	freestandingChunkHeader = 24
)

// freestandingChunk is zeroed memory that is handed out from the front. One large object gets a chunk of its own size.
type freestandingChunk struct {
	used  atomic.Uintptr
	older *freestandingChunk
	size  uintptr // of its mapping
	_     [freestandingChunkHeader - 3*goarch.PtrSize]byte
	_     [0]atomic.Uint64
	bytes [freestandingChunkSize - freestandingChunkHeader]byte
}

func (c *freestandingChunk) span() (start, end uintptr) {
	start = uintptr(unsafe.Pointer(&c.bytes))
	return start, start + c.used.Load()
}

// freestandingArena is a heap: the chunk that is being handed out, and the list of them all.
type freestandingArena struct {
	current, newest atomic.Pointer[freestandingChunk]
}

func (a *freestandingArena) add(chunk *freestandingChunk) {
	for chunk.older = a.newest.Load(); !a.newest.CompareAndSwap(chunk.older, chunk); {
		chunk.older = a.newest.Load()
	}
}

var (
	// Most processes need only this first chunk, and pay only for the pages that they touch.
	// Its type has no pointers, so the linker puts it outside the data and bss ranges that freestandingIsReferenced scans.
	freestandingFirstChunk [freestandingChunkSize / 8]atomic.Uint64
	freestandingHeap       freestandingArena
)

func freestandingStartHeap() {
	first := (*freestandingChunk)(unsafe.Pointer(&freestandingFirstChunk))
	freestandingHeap.newest.Store(first)
	freestandingHeap.current.Store(first)
}

// mallocgc takes no lock, so a signal handler may interrupt it and allocate too.
func mallocgc(size uintptr, typ *_type, needzero bool) unsafe.Pointer {
	if size == 0 {
		return unsafe.Pointer(&zerobase)
	}
	heap := freestandingHeapOfThisThread()
	size = alignUp(size, freestandingAlignment)
	if size > freestandingChunkSize/4 {
		chunk := heap.grow(freestandingChunkHeader + size)
		chunk.used.Store(size)
		return unsafe.Pointer(&chunk.bytes)
	}
	for {
		chunk, used := heap.current.Load(), uintptr(freestandingChunkSize)
		if chunk != nil {
			used = chunk.used.Load()
		}
		if used+size > freestandingChunkSize-freestandingChunkHeader {
			heap.current.Store(heap.grow(freestandingChunkSize))
		} else if chunk.used.CompareAndSwap(used, used+size) {
			return unsafe.Pointer(&chunk.bytes[used])
		}
	}
}

func (a *freestandingArena) grow(size uintptr) *freestandingChunk {
	chunk := (*freestandingChunk)(freestandingMap(size))
	if chunk == nil {
		panic("out of memory")
	}
	chunk.size = size
	a.add(chunk)
	return chunk
}

// The stack's bounds are not known, so any string may lie on the stack, and callers copy it.
func stringDataOnStack(s string) bool { return true }

// There is no garbage collector, so write barriers do nothing.

func bulkBarrierPreWrite(dst, src, size uintptr, typ *abi.Type)        {}
func bulkBarrierPreWriteSrcOnly(dst, src, size uintptr, typ *abi.Type) {}
func atomicwb(ptr *unsafe.Pointer, new unsafe.Pointer)                 {}
