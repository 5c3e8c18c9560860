//go:build go1.27

package runtime

import (
	"internal/runtime/maps"
	"unsafe"
)

func freestandingStartHashing() { maps.AlgInit() }

func freestandingLinkedItabs(yield func(*itab) bool) {
	tables := firstmoduledata.types + firstmoduledata.itaboffset
	for offset := uintptr(0); offset < firstmoduledata.itabsize; {
		table := (*itab)(unsafe.Pointer(tables + offset))
		if !yield(table) {
			return
		}
		offset += uintptr(table.Size())
	}
}
