package exports

import (
	"runtime"
	"sync/atomic"
)

const maxProcessors = 128

var adoptedThreads atomic.Int32

// adoptThread runs once on each of the host's threads that enters Go.
func adoptThread() {
	reserveStack(false)
	// A thread keeps its processor while it is back in C, for up to 10 ms.
	// With fewer processors than threads, one would wait that long for another.
	if count := int(adoptedThreads.Add(1)); count > 1 && count <= maxProcessors && (count-1)&(count-2) == 0 {
		runtime.GOMAXPROCS(2 * (count - 1))
	}
}

// reserveStack grows the thread's Go stack to 256 KiB, without touching it.
// The host's signal handlers run on whatever stack they interrupt, and would
// overflow the 8 KiB that it starts with.
//
//go:noinline
func reserveStack(never bool) {
	if never {
		var first, second [100 << 10]byte
		keep(&first, &second)
	}
}

//go:noinline
func keep(_, _ *[100 << 10]byte) {}
