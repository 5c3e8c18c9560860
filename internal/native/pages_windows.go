package native

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	readablePages = windows.PAGE_READONLY | windows.PAGE_READWRITE | windows.PAGE_WRITECOPY |
		windows.PAGE_EXECUTE_READ | windows.PAGE_EXECUTE_READWRITE | windows.PAGE_EXECUTE_WRITECOPY
	executablePages = windows.PAGE_EXECUTE | windows.PAGE_EXECUTE_READ | windows.PAGE_EXECUTE_READWRITE | windows.PAGE_EXECUTE_WRITECOPY
)

// protection returns the PAGE_* flags of an address, or 0 if any access would fault.
func protection(address uintptr) uint32 {
	var region windows.MemoryBasicInformation
	err := windows.VirtualQuery(address, &region, unsafe.Sizeof(region))
	if err != nil || region.State != windows.MEM_COMMIT || region.Protect&windows.PAGE_GUARD != 0 {
		return 0
	}
	return region.Protect
}

func pageReadable(page uintptr) bool { return protection(page)&readablePages != 0 }

// Executable reports whether address can be jumped to.
func Executable(address uintptr) bool { return protection(address)&executablePages != 0 }
