package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/atomic"
	"unsafe"
)

// freestandingItab is a method table that was made at run time. The rest of its methods follow it in memory.
type freestandingItab struct {
	next *freestandingItab
	itab itab
}

var freestandingItabs atomic.Pointer[freestandingItab]

// getitab returns the one method table for a type and an interface, and takes no lock.
func getitab(inter *interfacetype, typ *_type, canfail bool) *itab {
	if typ.TFlag&abi.TFlagUncommon != 0 {
		if table := freestandingFindOrAddItab(inter, typ); table.Fun[0] != 0 {
			return table
		}
	}
	if !canfail {
		panic("interface conversion: a method is missing")
	}
	return nil
}

func freestandingFindOrAddItab(inter *interfacetype, typ *_type) *itab {
	for table := range freestandingLinkedItabs {
		if table.Inter == inter && table.Type == typ {
			return table
		}
	}
	for {
		newest := freestandingItabs.Load()
		for made := newest; made != nil; made = made.next {
			if made.itab.Inter == inter && made.itab.Type == typ {
				return &made.itab
			}
		}
		made := (*freestandingItab)(mallocgc(unsafe.Sizeof(freestandingItab{})+uintptr(len(inter.Methods))*goarch.PtrSize, nil, true))
		made.next, made.itab.Inter, made.itab.Type = newest, inter, typ
		itabInit(&made.itab, true)
		if freestandingItabs.CompareAndSwap(newest, made) {
			return &made.itab
		}
	}
}

// No type is made at run time, so every offset is into the library's own tables.

func resolveNameOff(ptrInModule unsafe.Pointer, off nameOff) name {
	if off == 0 {
		return name{}
	}
	return name{Bytes: (*byte)(unsafe.Pointer(firstmoduledata.types + uintptr(off)))}
}

func resolveTypeOff(ptrInModule unsafe.Pointer, off typeOff) *_type {
	if off <= 0 { // -1 marks what the linker left out
		return nil
	}
	return (*_type)(unsafe.Pointer(firstmoduledata.types + uintptr(off)))
}

func (t rtype) textOff(off textOff) unsafe.Pointer {
	if off < 0 {
		return unsafe.Pointer(abi.FuncPCABIInternal(unreachableMethod))
	}
	return unsafe.Pointer(firstmoduledata.textAddr(uint32(off)))
}

// These give the seeds of maps. They read no clock, since on some processors that calls the C library.
// The counter's address makes the seeds differ between processes.

var freestandingRandCounter atomic.Uintptr

func rand() uint64 {
	return uint64(uintptr(unsafe.Pointer(&freestandingRandCounter))+freestandingRandCounter.Add(1)) * 0x9E3779B97F4A7C15
}

func bootstrapRand() uint64 { return rand() }

// A type assertion allocates a cache when this is a multiple of 1024. Nothing here may allocate by chance.
func cheaprand() uint32 { return 1 }
