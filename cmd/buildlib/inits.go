package main

import (
	"fmt"
	"slices"
)

type initDecision int

const (
	keepInit initDecision = iota + 1
	eraseInit
)

// initDecisions has each file with an init function, in the packages that the overlay edits.
var initDecisions = map[string]initDecision{
	// It registers with the runtime for changes to GODEBUG, which is the host's variable.
	"internal/godebug/godebug.go": eraseInit,

	// They start the collector's goroutine, and prepare the exit of a Go program.
	"runtime/proc.go": eraseInit,
	// They choose a memmove by processor features, which are never detected.
	"runtime/cpuflags_amd64.go": eraseInit,
	"runtime/cpuflags_arm64.go": eraseInit,
	// They check sizes for the standard allocator, the collector, preemption and signals. None of those is linked.
	"runtime/arena.go":       eraseInit,
	"runtime/mgcstack.go":    eraseInit,
	"runtime/mgcwork.go":     eraseInit,
	"runtime/mstats.go":      eraseInit,
	"runtime/preempt.go":     eraseInit,
	"runtime/signal_unix.go": eraseInit,

	// It raises the host's limit of open files.
	"syscall/rlimit.go": eraseInit,
	// It chooses the fcntl that fits Go's structures on 32-bit Linux.
	"syscall/flock_linux_32bit.go": keepInit,
}

func decideInit(pkg, file string) (initDecision, error) {
	decision, decided := initDecisions[pkg+"/"+file]
	if !decided {
		return 0, fmt.Errorf("%s has an init function that inits.go neither keeps nor erases; see CONTRIBUTING.md", file)
	}
	return decision, nil
}

func erasesInit(pkg, file string) bool {
	return slices.Contains(replacedWhole, pkg) || initDecisions[pkg+"/"+file] == eraseInit
}
