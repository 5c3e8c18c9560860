package exports

import "runtime"

const processors = 8

// addProcessors lets that many threads be in Go at once. A thread keeps its
// processor while it is back in C, so with one they would wait for each other.
// It stops the world, which can wait forever for a thread that is ending, so it
// runs while the first caller is still the only one.
func addProcessors() { runtime.GOMAXPROCS(processors) }

// reserveStack runs once on each of the host's threads that enters Go.
// It grows the thread's Go stack to 256 KiB, without touching it.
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
