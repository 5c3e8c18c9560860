package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

const (
	guestChunkSize = 256 << 10
	guestAlignment = 8
)

// guestChunk is zeroed memory that is handed out from the front.
type guestChunk struct {
	used  atomic.Uintptr
	_     [0]atomic.Uint64
	bytes [guestChunkSize - guestAlignment]byte
}

var (
	// Most processes need no more than this one, and pay only for the pages that they touch.
	guestFirstChunk guestChunk
	guestHeap       atomic.Pointer[guestChunk]
)

func guestStartHeap() { guestHeap.Store(&guestFirstChunk) }

// mallocgc takes no lock, so a signal handler may interrupt it and allocate too.
func mallocgc(size uintptr, typ *_type, needzero bool) unsafe.Pointer {
	if size == 0 {
		return unsafe.Pointer(&zerobase)
	}
	if size > guestChunkSize/4 {
		return guestMustMap(size)
	}
	size = alignUp(size, guestAlignment)
	for {
		chunk := guestHeap.Load()
		if used := chunk.used.Load(); used+size > uintptr(len(chunk.bytes)) {
			guestHeap.Store((*guestChunk)(guestMustMap(guestChunkSize)))
		} else if chunk.used.CompareAndSwap(used, used+size) {
			return unsafe.Pointer(&chunk.bytes[used])
		}
	}
}

func guestMustMap(size uintptr) unsafe.Pointer {
	pages := guestMap(size)
	if pages == nil {
		panic("out of memory")
	}
	return pages
}

// Nothing tells the stack from the heap, so a string that may lie on the stack is copied.
func stringDataOnStack(s string) bool { return true }

// There is no collector to tell of a write.

func bulkBarrierPreWrite(dst, src, size uintptr, typ *abi.Type)        {}
func bulkBarrierPreWriteSrcOnly(dst, src, size uintptr, typ *abi.Type) {}
func atomicwb(ptr *unsafe.Pointer, new unsafe.Pointer)                 {}
