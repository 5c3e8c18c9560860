package runtime

import "unsafe"

// The C functions of cgo/gcc_linux.c.
//
//go:cgo_import_static guest_map
//go:cgo_import_static guest_unmap
//go:cgo_import_static guest_read_clock
//go:linkname guestMapInC guest_map
//go:linkname guestUnmapInC guest_unmap
//go:linkname guestReadClockInC guest_read_clock
var guestMapInC, guestUnmapInC, guestReadClockInC byte

// guestMap returns zeroed pages, or nil.
func guestMap(size uintptr) unsafe.Pointer {
	pages, _ := guestCall(uintptr(unsafe.Pointer(&guestMapInC)), &size, 1)
	return unsafe.Pointer(pages)
}

func guestUnmap(pages unsafe.Pointer, size uintptr) {
	args := [...]uintptr{uintptr(pages), size}
	guestCall(uintptr(unsafe.Pointer(&guestUnmapInC)), &args[0], len(args))
}

// guestReadClock returns nanoseconds.
func guestReadClock(clock uintptr) (time int64) {
	args := [...]uintptr{clock, uintptr(unsafe.Pointer(&time))}
	guestCall(uintptr(unsafe.Pointer(&guestReadClockInC)), &args[0], len(args))
	return time
}

func guestNow() (sec int64, nsec int32, mono int64) {
	const realtime = 0
	now := guestReadClock(realtime)
	return now / 1e9, int32(now % 1e9), nanotime1()
}

func nanotime1() int64 {
	const monotonic = 1
	return guestReadClock(monotonic)
}
