package limits

import (
	"strings"
	"syscall"
	"unsafe"
)

// Go's runtime reserves over a gigabyte of address space and starts threads before main, and prints a crash dump
// if it cannot. All that it prints goes through this variable, which the linker fills, so it works from the start.
//
//go:linkname overrideWrite runtime.overrideWrite
var overrideWrite = filterRuntimeOutput

// What follows may run before there is a heap. It allocates nothing, and stores no pointer.

// shortages are the words in which the runtime, and purego's stand-in for cgo, say that they were refused something.
var shortages = [...]string{
	"out of memory", "cannot allocate", "failed to allocate", "failed to reserve", "cannot map pages", "malloc failed",
	"pthread_create failed", "failed to create new OS thread", "eventfd failed", "epollcreate failed",
}

// line holds back what the runtime prints, piece by piece, until it is known to be about something else.
var line struct {
	text   [512]byte
	length int
}

const stderr = 2

//go:nosplit
func filterRuntimeOutput(fd uintptr, text unsafe.Pointer, length int32) int32 {
	if fd != stderr {
		return write(fd, text, int(length))
	}
	holdBack(unsafe.Slice((*byte)(text), length))
	return length
}

//go:nosplit
func write(fd uintptr, text unsafe.Pointer, length int) int32 {
	written, _, errno := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(text), uintptr(length))
	if errno != 0 {
		return -int32(errno)
	}
	return int32(written)
}

func holdBack(piece []byte) {
	for _, b := range piece {
		length := line.length + 1
		if line.text[length-1] = b; b != '\n' && length < len(line.text) {
			line.length = length
			continue
		}
		line.length = 0
		for _, shortage := range &shortages {
			if strings.Contains(unsafe.String(&line.text[0], length), shortage) {
				explainAndExit()
			}
		}
		write(stderr, unsafe.Pointer(&line.text), length)
	}
}

func explainAndExit() {
	var room [1024]byte
	text := append(room[:0], exhausted+"\n"...)
	for i := range resources {
		if limit, isTight := resources[i].read(); isTight {
			text = append(resources[i].appendText(append(text, "       Here "...), limit.Cur), ".\n"...)
		}
	}
	text = append(text, "       It needs up to 2 GiB of address space. The library needs under 4 MiB.\n"...)
	write(stderr, unsafe.Pointer(&text[0]), len(text))
	_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, 1, 0, 0)
}
