package dynlib

import (
	"errors"
	"runtime"
	"strings"

	"clmux/internal/elfimage"
	"clmux/internal/files"
	"clmux/internal/native"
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

// Open loads a library on the calling thread. A failure is a *skip.Error. It uses RTLD_NOW, so an undefined symbol is
// an error here and does not abort the process later.
func Open(name string) (Library, error) { return open(name, rtldNow) }

// CanBindLazily says whether OpenLazily can succeed where Open has failed.
const CanBindLazily = true

// OpenLazily is like Open, but uses RTLD_LAZY. The first call of an undefined function then aborts the process.
func OpenLazily(name string) (Library, error) { return open(name, rtldLazy) }

func open(name string, mode uintptr) (Library, error) {
	// Only the dynamic linker can expand $ORIGIN or $LIB, so such a path is not checked.
	if strings.Contains(name, "/") && !strings.Contains(name, "$") {
		if err := CheckFile(name); err != nil {
			return 0, err
		}
	}
	library, err := dlopen(name, mode)
	if err != nil {
		return 0, classifyLoadError(name, err.Error())
	}
	return library, nil
}

// CheckFile finds the faults that dlopen would crash on (a truncated file),
// hang on (a pipe) or misreport (another machine's code).
func CheckFile(path string) error {
	file, size, err := openFile(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	err = elfimage.CheckFile(file.(files.Descriptor), size)
	switch foreign, isForeign := errors.AsType[*elfimage.ForeignError](err); {
	case err == nil:
		return nil
	case isForeign:
		return wrongArchitecture(path, foreign.Architecture)
	case errors.Is(err, elfimage.ErrNotELF):
		return skip.Because(skip.NotLibrary, path+" is not an ELF file")
	default:
		return truncated(path, size)
	}
}

// IsOnSearchPath reports whether the dynamic linker finds a library by its name, and runs none of its code. With RTLD_NOLOAD,
// glibc gives an error only if its search fails. musl gives one for any library that is not loaded, so there this is false.
func IsOnSearchPath(name string) bool {
	library, err := dlopen(name, rtldLazy|rtldNoLoad)
	if err == nil {
		library.Close()
	}
	return err == nil || errors.Is(err, errNotLoaded)
}

var errNotLoaded = errors.New("it is not loaded")

// OpenGlobal loads a library with RTLD_GLOBAL, so that libraries loaded later can use its symbols.
func OpenGlobal(name string) (Library, error) { return dlopen(name, rtldNow|rtldGlobal) }

func dlopen(name string, mode uintptr) (Library, error) {
	// dlerror, the locale and the cancellation state are thread-local.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	path, cancelState := native.NewString(name), native.New[int32]()
	defer path.Free()
	defer native.Free(cancelState)
	// A thread cancelled in a library's constructor would keep glibc's dynamic linker locked.
	const cancelDisable = 1
	native.Call(native.Libc().SetCancelState, cancelDisable, native.AddressOf(cancelState))
	handle := callLinker(native.Libc().Dlopen, path.Address, mode)
	native.Call(native.Libc().SetCancelState, uintptr(*cancelState), native.AddressOf(cancelState))
	if handle != 0 {
		return Library(handle), nil
	}
	if message := untranslatedDlerror(); message != "" {
		return 0, errors.New(message)
	}
	return 0, errNotLoaded
}

// Symbol returns the address of name in the library or its dependencies, or 0.
func (l Library) Symbol(name string) uintptr {
	enterLinker()
	address := lookUp(l, name)
	leaveLinker()
	return address
}

func lookUp(library Library, name string) uintptr {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var scratch native.Scratch
	defer scratch.Release()
	text, ok := scratch.Take(len(name) + int(native.WordSize))
	if !ok {
		return 0
	}
	copy(text.Bytes(), name)
	address := native.Call(native.Libc().Dlsym, uintptr(library), text.Address)
	if address == 0 {
		// The host's next dlerror must not return our error. glibc clears it at any successful call such as dlinfo,
		// which is much cheaper than having dlerror translate and format it.
		if library != rtldDefault {
			native.Call(native.Libc().Dlinfo, uintptr(library), requestLinkMap, text.Address)
		}
		native.Call(native.Libc().Dlerror)
	}
	return address
}

const rtldDefault Library = 0

// GlobalSymbol returns what a reference to name binds to in this process, or 0.
func GlobalSymbol(name string) uintptr { return rtldDefault.Symbol(name) }

// HasDynamicLinker is false in a program linked with -static. glibc's dlopen works there, but gives the library a second libc, and drivers crash.
func HasDynamicLinker() bool { return GlobalSymbol("dlopen") != 0 }

// Close releases one reference to the library.
func (l Library) Close() { callLinker(native.Libc().Dlclose, uintptr(l)) }

// requestLinkMap is the request of dlinfo that gives a linkMap.
const requestLinkMap = 2

// linkMap is the start of struct link_map.
type linkMap struct{ bias, path, dynamic uintptr }

// addressInside returns an address inside the library: that of its dynamic section.
func (l Library) addressInside() uintptr {
	out := native.New[uintptr]()
	defer native.Free(out)
	if int32(native.Call(native.Libc().Dlinfo, uintptr(l), requestLinkMap, native.AddressOf(out))) != 0 {
		return 0
	}
	return native.At[linkMap](*out).dynamic
}
