package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/atomic"
	"unsafe"
)

const (
	guestChunkSize   = 256 << 10
	guestAlignment   = 8
	guestChunkHeader = 24
)

// guestChunk is zeroed memory that is handed out from the front. One large object gets a chunk of its own size.
type guestChunk struct {
	used  atomic.Uintptr
	older *guestChunk
	size  uintptr // of its mapping
	_     [guestChunkHeader - 3*goarch.PtrSize]byte
	_     [0]atomic.Uint64
	bytes [guestChunkSize - guestChunkHeader]byte
}

func (c *guestChunk) span() (start, end uintptr) {
	start = uintptr(unsafe.Pointer(&c.bytes))
	return start, start + c.used.Load()
}

// guestArena is a heap: the chunk that is being handed out, and the list of them all.
type guestArena struct{ current, newest atomic.Pointer[guestChunk] }

func (a *guestArena) add(chunk *guestChunk) {
	for chunk.older = a.newest.Load(); !a.newest.CompareAndSwap(chunk.older, chunk); {
		chunk.older = a.newest.Load()
	}
}

var (
	// Most processes need no more than this one, and pay only for the pages that they touch.
	// Its type has no pointer, which keeps it apart from the variables that guestIsReferenced reads.
	guestFirstChunk [guestChunkSize / 8]atomic.Uint64
	guestHeap       guestArena
)

func guestStartHeap() {
	first := (*guestChunk)(unsafe.Pointer(&guestFirstChunk))
	guestHeap.newest.Store(first)
	guestHeap.current.Store(first)
}

// mallocgc takes no lock, so a signal handler may interrupt it and allocate too.
func mallocgc(size uintptr, typ *_type, needzero bool) unsafe.Pointer {
	if size == 0 {
		return unsafe.Pointer(&zerobase)
	}
	heap := guestHeapOfThisThread()
	size = alignUp(size, guestAlignment)
	if size > guestChunkSize/4 {
		chunk := heap.grow(guestChunkHeader + size)
		chunk.used.Store(size)
		return unsafe.Pointer(&chunk.bytes)
	}
	for {
		chunk, used := heap.current.Load(), uintptr(guestChunkSize)
		if chunk != nil {
			used = chunk.used.Load()
		}
		if used+size > guestChunkSize-guestChunkHeader {
			heap.current.Store(heap.grow(guestChunkSize))
		} else if chunk.used.CompareAndSwap(used, used+size) {
			return unsafe.Pointer(&chunk.bytes[used])
		}
	}
}

func (a *guestArena) grow(size uintptr) *guestChunk {
	chunk := (*guestChunk)(guestMap(size))
	if chunk == nil {
		panic("out of memory")
	}
	chunk.size = size
	a.add(chunk)
	return chunk
}

// Nothing tells the stack from the heap, so a string that may lie on the stack is copied.
func stringDataOnStack(s string) bool { return true }

// There is no collector to tell of a write.

func bulkBarrierPreWrite(dst, src, size uintptr, typ *abi.Type)        {}
func bulkBarrierPreWriteSrcOnly(dst, src, size uintptr, typ *abi.Type) {}
func atomicwb(ptr *unsafe.Pointer, new unsafe.Pointer)                 {}
