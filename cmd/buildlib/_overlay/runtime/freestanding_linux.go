package runtime

import "unsafe"

// The C functions of cgo/gcc_linux.c.
//
//go:cgo_import_static freestanding_map
//go:cgo_import_static freestanding_unmap
//go:cgo_import_static freestanding_read_clock
//go:linkname freestandingMapInC freestanding_map
//go:linkname freestandingUnmapInC freestanding_unmap
//go:linkname freestandingReadClockInC freestanding_read_clock
var freestandingMapInC, freestandingUnmapInC, freestandingReadClockInC byte

// freestandingMap returns zeroed pages, or nil.
func freestandingMap(size uintptr) unsafe.Pointer {
	pages, _ := freestandingCall(uintptr(unsafe.Pointer(&freestandingMapInC)), &size, 1)
	return unsafe.Pointer(pages)
}

func freestandingUnmap(pages unsafe.Pointer, size uintptr) {
	args := [...]uintptr{uintptr(pages), size}
	freestandingCall(uintptr(unsafe.Pointer(&freestandingUnmapInC)), &args[0], len(args))
}

// freestandingReadClock returns nanoseconds.
func freestandingReadClock(clock uintptr) (time int64) {
	args := [...]uintptr{clock, uintptr(unsafe.Pointer(&time))}
	freestandingCall(uintptr(unsafe.Pointer(&freestandingReadClockInC)), &args[0], len(args))
	return time
}

func freestandingNow() (sec int64, nsec int32, mono int64) {
	const realtime = 0
	now := freestandingReadClock(realtime)
	return now / 1e9, int32(now % 1e9), nanotime1()
}

func nanotime1() int64 {
	const monotonic = 1
	return freestandingReadClock(monotonic)
}
