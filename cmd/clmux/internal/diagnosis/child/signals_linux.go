package child

import (
	"runtime/debug"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	lastSignal = 64
	// The C library reserves these signals for its implementation of threads.
	firstReserved, lastReserved = 32, 34
)

// disposition is large enough for the kernel's struct sigaction, which begins with the handler.
type disposition [8]uintptr

func sigaction(signal unix.Signal, set, old *disposition) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), lastSignal/8, 0, 0)
}

func unreservedSignals(yield func(unix.Signal) bool) {
	for signal := unix.Signal(1); signal <= lastSignal; signal++ {
		if (signal < firstReserved || signal > lastReserved) && !yield(signal) {
			return
		}
	}
}

// restoreDefaultCrashHandling removes Go's signal handlers, which would turn a crash into a traceback and exit status
// 2. It also clears the inherited signal mask and disables core dumps.
func restoreDefaultCrashHandling() {
	debug.SetGCPercent(-1) // The garbage collector needs Go's SIGURG handler to preempt goroutines.
	ResetSignals()
	// Linux ignores a limit of 0 when core dumps are piped to a program, but takes 1 to mean no dump.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{Cur: 1, Max: 1})
}

// ResetSignals gives every signal its default action, and blocks none.
func ResetSignals() {
	for signal := range unreservedSignals {
		sigaction(signal, &disposition{}, nil)
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)
}

// HandledSignals names the signals that have been given a handler, or set to be ignored, since ResetSignals.
func HandledSignals() []string {
	var names []string
	for signal := range unreservedSignals {
		var current disposition
		if sigaction(signal, nil, &current); current[0] != 0 {
			names = append(names, signalName(signal))
		}
	}
	return names
}

func signalName(signal unix.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return "signal " + strconv.Itoa(int(signal))
}
