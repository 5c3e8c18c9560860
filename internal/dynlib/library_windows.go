package dynlib

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/windows"

	"clmux/internal/files"
	"clmux/internal/peimage"
	"clmux/internal/skip"
	"clmux/internal/winapi"
)

// Library is a loaded library. Two names for one library give equal values.
type Library uintptr

// Open loads a library on the calling thread. It searches for the library and its dependencies wherever the host
// allows, except in the current folder. A failure is a *skip.Error, and never shows a dialog.
func Open(name string) (Library, error) {
	defer files.SuppressDialogs().Restore()
	path := Locate(name)
	if path == "" {
		return openUnlocated(name)
	}
	if full, err := windows.FullPath(path); err == nil {
		path = full
	}
	if err := checkImage(path); err != nil {
		return 0, err
	}
	if isBare(name) {
		return usualSearchPath(path).open(path)
	}
	return openByPath(path)
}

// openByPath first looks for dependencies beside the library and in the system folder. That is
// enough for a GPU's driver, and needs only a documented call. The host's search path comes second.
func openByPath(path string) (Library, error) {
	library, err := loadFile(path, loadWithOwnAndSystemFolders)
	if err == nil {
		return library, nil
	}
	// The host's folders may have a dependency that was missing, or a usable copy of one that could not be loaded.
	folders := alteredSearchPath(path)
	if errors.Is(err, windows.ERROR_DLL_INIT_FAILED) && folders.hasSystemFolderSecond() {
		// Every dependency was found, and the same ones would be found and run again.
		return 0, classifyLoadError(path, err)
	}
	return folders.open(path)
}

func (s searchPath) open(path string) (Library, error) {
	library, err := loadFile(path, s.load)
	if err != nil {
		return 0, explain(path, s, classifyLoadError(path, err))
	}
	return library, nil
}

// openUnlocated lets Windows resolve a bare name, because a manifest can supply a library that is in none of the
// folders.
func openUnlocated(name string) (Library, error) {
	switch library, err := usualSearchPath(name).load(name); {
	case errors.Is(err, windows.ERROR_MOD_NOT_FOUND):
		return 0, &skip.Error{Reason: skip.MissingLibrary, Missing: name, Detail: name + " is " + whyNotFound(fileName(name), "the program")}
	case err != nil:
		return 0, classifyLoadError(name, err)
	default:
		return library, nil
	}
}

// loadFile calls load with the extended form of a path, which may exceed MAX_PATH and to which Windows adds no
// extension.
func loadFile(path string, load func(string) (Library, error)) (Library, error) {
	full, err := files.Extended(path)
	if err != nil {
		return 0, err
	}
	if filepath.Ext(full) == "" {
		full += "." // or Windows would add ".dll"
	}
	return load(full)
}

func loadWithOwnAndSystemFolders(path string) (Library, error) {
	module, err := windows.LoadLibraryEx(path, 0, windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR|windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return Library(module), err
}

// load has Windows search these folders and no others. It uses an undocumented call, since
// no flags of LoadLibraryEx keep PATH and leave out the current folder.
func (s searchPath) load(name string) (Library, error) {
	path, err := windows.UTF16PtrFromString(strings.Join(s, ";"))
	if err != nil {
		return 0, err
	}
	library, err := windows.NewNTUnicodeString(name)
	if err != nil {
		return 0, err
	}
	var module windows.Handle
	status, err := winapi.LdrLoadDll(path, nil, library, &module)
	// A positive NTSTATUS is a success with extra information.
	if int32(status) < 0 {
		return 0, status.Errno()
	}
	return Library(module), err
}

// Symbol returns the address of what the library exports as name, or 0.
func (l Library) Symbol(name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(l), name)
	return address
}

// GlobalSymbol returns 0. On Windows every import names its library, so there is no global scope and no
// interposition.
func GlobalSymbol(string) uintptr { return 0 }

// Path returns the library's file. Library(0) stands for the program.
func (l Library) Path() string {
	for size := uint32(windows.MAX_PATH); ; size *= 4 {
		path := make([]uint16, size)
		if n, _ := windows.GetModuleFileName(windows.Handle(l), &path[0], size); n < size {
			return windows.UTF16ToString(path[:n])
		}
	}
}

// Close releases one reference to the library.
func (l Library) Close() { _ = windows.FreeLibrary(windows.Handle(l)) }

// addressInside returns an address inside the library: a module's handle is its base.
func (l Library) addressInside() uintptr { return uintptr(l) }

func checkImage(path string) error {
	return withImage(path, func(*peimage.Image) error { return nil })
}

// withImage checks that this process could load a file, and then calls use with its
// headers. Windows gives the same error for every kind of bad file, so the reason is found here.
func withImage(path string, use func(*peimage.Image) error) error {
	file, size, err := openFile(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	image, err := peimage.FromFile(file)
	switch {
	case errors.Is(err, peimage.ErrNotPE):
		return skip.Because(skip.NotLibrary, path+" is not a Windows library")
	case err != nil || image.FileSize > size:
		return truncated(path, size)
	}
	own := image.In(runtime.GOARCH)
	if runtime.GOARCH == "amd64" && image.Kind() == peimage.ARM64X {
		own = cmp.Or(own, image) // If its x64 half cannot be read, Windows still decides.
	}
	switch {
	case own == nil:
		return wrongArchitecture(path, strconv.Itoa(image.Bits())+"-bit "+image.Kind())
	case image.IsHybrid() && !winapi.IsOnArm():
		return skip.Because(skip.WrongArchitecture, path+" is for "+image.Kind()+", which loads only on Windows on Arm")
	case !own.IsDLL:
		return skip.Because(skip.NotLibrary, path+" is a program")
	default:
		return use(own)
	}
}

func classifyLoadError(path string, err error) *skip.Error {
	code, _ := errors.AsType[windows.Errno](err)
	fault := skip.Because(skip.LoadFailed, path+": "+err.Error()+" (error "+strconv.Itoa(int(code))+")")
	switch code {
	case windows.ERROR_MOD_NOT_FOUND:
		fault.Reason = skip.MissingDependency
	case windows.ERROR_PROC_NOT_FOUND, windows.ERROR_INVALID_ORDINAL:
		fault.Reason = skip.UndefinedSymbol
	case windows.ERROR_DLL_INIT_FAILED:
		fault.Reason = skip.InitFailed
	case windows.ERROR_BAD_EXE_FORMAT:
		fault.Reason = skip.NotLibrary
	case windows.ERROR_EXE_MACHINE_TYPE_MISMATCH:
		fault.Reason = skip.WrongArchitecture
	case windows.ERROR_ACCESS_DENIED, windows.ERROR_SHARING_VIOLATION:
		fault.Reason = skip.Unreadable
	}
	return fault
}

// HasDynamicLinker is true of every Windows program.
func HasDynamicLinker() bool { return true }
