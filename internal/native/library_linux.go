package native

import (
	"errors"
	"math"
	"runtime"
	"strings"

	"clmux/internal/skip"
)

// Library is a loaded library. Two names for one library give equal values.
type Library uintptr

// The modes of dlopen.
const (
	rtldLazy   = 1
	rtldNow    = 2
	rtldNoLoad = 4
	rtldGlobal = 0x100
)

// Open loads a library on the calling thread. A failure is a *skip.Error.
func Open(name string) (Library, error) {
	// Names with $ORIGIN or $LIB are the dynamic linker's to expand.
	if strings.Contains(name, "/") && !strings.Contains(name, "$") {
		if err := inspectFile(name); err != nil {
			return 0, err
		}
	}
	// RTLD_NOW finds an undefined symbol here, where it does not end the process.
	library, err := dlopen(name, rtldNow)
	if err != nil {
		return 0, classifyLoadError(name, err.Error())
	}
	return library, nil
}

func dlopen(name string, mode uintptr) (Library, error) {
	// Both dlerror and the cancel state are per thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	path, cancelState := NewString(name), New[int32]()
	defer path.Free()
	defer Free(cancelState)
	// A thread cancelled in a library's constructor would keep glibc's dynamic linker locked.
	const cancelDisable = 1
	Call(libc.setCancelState, cancelDisable, AddressOf(cancelState))
	handle := Call(libc.dlopen, path.Address, mode)
	Call(libc.setCancelState, uintptr(*cancelState), AddressOf(cancelState))
	if handle != 0 {
		return Library(handle), nil
	}
	if message := Call(libc.dlerror); message != 0 {
		return 0, errors.New(strings.Clone(StringAt(message, math.MaxInt)))
	}
	return 0, errors.New(name + " is not loaded")
}

// Symbol returns the address of name in the library or its dependencies, or 0.
func (l Library) Symbol(name string) uintptr {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	text := NewString(name)
	defer text.Free()
	address := Call(libc.dlsym, uintptr(l), text.Address)
	if address == 0 {
		Call(libc.dlerror) // Or the host's next dlerror would give ours.
	}
	return address
}

// Close gives up one reference to the library.
func (l Library) Close() { Call(libc.dlclose, uintptr(l)) }

// linkMap is the start of struct link_map.
type linkMap struct{ bias, path, dynamic uintptr }

// anchor returns an address inside the library: that of its dynamic section.
func (l Library) anchor() uintptr {
	const requestLinkMap = 2
	out := New[uintptr]()
	defer Free(out)
	if int32(Call(libc.dlinfo, uintptr(l), requestLinkMap, AddressOf(out))) != 0 {
		return 0
	}
	return At[linkMap](*out).dynamic
}

// classifyLoadError reads the messages of glibc and musl.
func classifyLoadError(name, message string) *skip.Error {
	fault := skip.Because(skip.LoadFailed, message)
	has := func(text string) bool { return strings.Contains(message, text) }
	// Both begin with the file at fault.
	culprit, _, _ := strings.Cut(strings.TrimPrefix(message, "Error loading shared library "), ": ")
	switch {
	case has("undefined symbol: "):
		_, symbol, _ := strings.Cut(message, "undefined symbol: ")
		fault.Reason = skip.UndefinedSymbol
		fault.Missing, _, _ = strings.Cut(symbol, ",")
	case has(": symbol not found"):
		before := strings.TrimSuffix(message, ": symbol not found")
		fault.Reason, fault.Missing = skip.UndefinedSymbol, before[strings.LastIndex(before, " ")+1:]
	case has("version `") && has("' not found"):
		fault.Reason, fault.Missing = skip.MissingDependency, culprit
	case has("No such file") || has("wrong ELF class") && culprit != name && !strings.HasSuffix(culprit, "/"+name):
		fault.Reason, fault.Missing = skip.MissingDependency, culprit
		if culprit == name {
			fault.Reason = skip.MissingLibrary
		}
	case has("wrong ELF class"):
		fault.Reason = skip.WrongArchitecture
	case has("file too short"):
		fault.Reason = skip.Truncated
	case has("invalid ELF header") || has("cannot dynamically load") || has("Exec format error"):
		fault.Reason = skip.NotLibrary
	case has("Permission denied"):
		fault.Reason = skip.Unreadable
	}
	return fault
}
