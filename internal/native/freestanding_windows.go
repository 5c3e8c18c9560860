//go:build freestanding

package native

import "golang.org/x/sys/windows"

// Prepare calls the Windows functions that this package needs after the first call. x/sys takes a lock to look up each at its first use.
func Prepare() {
	if address := mapPages(1); pageReadable(address) {
		unmapPages(Block{Address: address})
	}
}

func mapPages(size int) uintptr {
	address, _ := windows.VirtualAlloc(0, uintptr(size), windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	return address
}

func unmapPages(block Block) { _ = windows.VirtualFree(block.Address, 0, windows.MEM_RELEASE) }

// Unchecked calls run. Only the Linux library has to turn off Valgrind's reports meanwhile.
func Unchecked(run func()) { run() }
