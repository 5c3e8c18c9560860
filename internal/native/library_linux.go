package native

import (
	"runtime"
	"strings"

	"github.com/ebitengine/purego"

	"clmux/internal/skip"
)

// Library is a loaded library. Two names for one library give equal values.
type Library uintptr

// Open loads a library on the calling thread. A failure is a *skip.Error.
func Open(name string) (Library, error) {
	// Names with $ORIGIN or $LIB are the dynamic linker's to expand.
	if strings.Contains(name, "/") && !strings.Contains(name, "$") {
		if err := inspectFile(name); err != nil {
			return 0, err
		}
	}
	// RTLD_NOW finds an undefined symbol here, where it does not end the process.
	library, err := dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, classifyLoadError(name, err.Error())
	}
	return library, nil
}

func dlopen(name string, mode int) (Library, error) {
	// purego reads dlerror, which is per thread, in a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(name, mode)
	return Library(handle), err
}

// Symbol returns the address of name in the library or its dependencies, or 0.
func (l Library) Symbol(name string) uintptr {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	address, _ := purego.Dlsym(uintptr(l), name)
	return address
}

// Close gives up one reference to the library.
func (l Library) Close() { _ = purego.Dlclose(uintptr(l)) }

// anchor returns an address inside the library: that of its dynamic section.
func (l Library) anchor() uintptr {
	const requestLinkMap = 2
	type linkMap struct{ _, _, dynamic uintptr }
	out := New[uintptr]()
	defer Free(out)
	if int32(Call(dlinfo(), uintptr(l), requestLinkMap, AddressOf(out))) != 0 {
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
