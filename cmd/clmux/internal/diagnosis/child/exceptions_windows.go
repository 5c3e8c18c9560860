package child

import (
	"fmt"

	"golang.org/x/sys/windows"

	"clmux/internal/native"
	"clmux/internal/winapi"
)

var exceptionNames = map[uint32]string{
	0x80000003: "EXCEPTION_BREAKPOINT",
	0xC0000005: "EXCEPTION_ACCESS_VIOLATION",
	0xC0000006: "EXCEPTION_IN_PAGE_ERROR",
	0xC000001D: "EXCEPTION_ILLEGAL_INSTRUCTION",
	0xC0000094: "EXCEPTION_INT_DIVIDE_BY_ZERO",
	0xC00000FD: "EXCEPTION_STACK_OVERFLOW",
	0xC0000374: "STATUS_HEAP_CORRUPTION",
	0xC0000409: "STATUS_STACK_BUFFER_OVERRUN",
	0xE06D7363: "a C++ exception",
}

// exceptionName names the exception that an exit code stands for. It returns "" for an ordinary exit code, such as -1.
func exceptionName(code uint32) string {
	const severityError = 0xC
	if name := exceptionNames[code]; name != "" || code>>28 != severityError {
		return name
	}
	return fmt.Sprintf("exception 0x%08X", code)
}

// restoreDefaultCrashHandling makes an unhandled exception end the process with the exception's code, without an error
// dialog or a Go traceback.
func restoreDefaultCrashHandling() {
	windows.SetErrorMode(windows.SEM_FAILCRITICALERRORS | windows.SEM_NOGPFAULTERRORBOX | windows.SEM_NOOPENFILEERRORBOX)
	filter := windows.NewCallback(func(pointers uintptr) uintptr { return endWithException(*native.At[uintptr](pointers)) })
	_ = winapi.SetUnhandledExceptionFilter(filter)
	endOnExceptionsThatReachGo()
}

// endWithException ends the process with the code of an EXCEPTION_RECORD.
func endWithException(record uintptr) uintptr {
	_ = windows.TerminateProcess(windows.CurrentProcess(), *native.At[uint32](record))
	return 0
}

// ResetSignals has nothing to do.
func ResetSignals() {}

// HandledSignals returns nothing: Windows has no signal handlers.
func HandledSignals() []string { return nil }
