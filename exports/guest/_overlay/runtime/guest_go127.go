//go:build go1.27

package runtime

import (
	"internal/runtime/maps"
	"unsafe"
)

func guestStartHashing() { maps.AlgInit() }

func guestLinkedItabs(yield func(*itab) bool) {
	tables := firstmoduledata.types + firstmoduledata.itaboffset
	for offset := uintptr(0); offset < firstmoduledata.itabsize; {
		table := (*itab)(unsafe.Pointer(tables + offset))
		if !yield(table) {
			return
		}
		offset += uintptr(table.Size())
	}
}
