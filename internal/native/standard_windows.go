//go:build !freestanding

package native

import "golang.org/x/sys/windows"

func tryAllocate(size int) uintptr {
	address, _ := windows.LocalAlloc(windows.LPTR, uint32(size))
	return address
}

func release(address uintptr) { _, _ = windows.LocalFree(windows.Handle(address)) }
