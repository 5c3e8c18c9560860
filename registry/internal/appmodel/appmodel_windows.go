// Package appmodel finds installed app packages.
package appmodel

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32         = windows.NewLazySystemDLL("kernel32.dll")
	packagesByFamily = kernel32.NewProc("GetPackagesByPackageFamily")
	packagePath      = kernel32.NewProc("GetPackagePathByFullName")
)

const maxLength = 1 << 20

// Folders returns where the user's packages of a family are installed. A system without app packages has none.
func Folders(family string) ([]string, error) {
	if packagesByFamily.Find() != nil || packagePath.Find() != nil {
		return nil, nil
	}
	name := windows.StringToUTF16Ptr(family)
	var count, length uint32
	err := call(packagesByFamily, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&count)), 0, uintptr(unsafe.Pointer(&length)), 0)
	if !errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) || count == 0 || length == 0 {
		return nil, err
	}
	count, length = min(count, maxLength), min(length, maxLength)
	// Windows points each of names into text.
	names, text := make([]*uint16, count), make([]uint16, length)
	err = call(packagesByFamily, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&names[0])),
		uintptr(unsafe.Pointer(&length)), uintptr(unsafe.Pointer(&text[0])))
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, fullName := range names[:min(count, uint32(len(names)))] {
		folder, failure := folderOf(fullName)
		if failure != nil {
			err = failure
			continue
		}
		folders = append(folders, folder)
	}
	return folders, err
}

func folderOf(fullName *uint16) (string, error) {
	var length uint32
	err := call(packagePath, uintptr(unsafe.Pointer(fullName)), uintptr(unsafe.Pointer(&length)), 0)
	if err != nil && !errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) {
		return "", err
	}
	length = min(length, maxLength)
	path := make([]uint16, length+1)
	err = call(packagePath, uintptr(unsafe.Pointer(fullName)), uintptr(unsafe.Pointer(&length)), uintptr(unsafe.Pointer(&path[0])))
	return windows.UTF16ToString(path), err
}

//go:uintptrescapes
func call(function *windows.LazyProc, args ...uintptr) error {
	if code, _, _ := function.Call(args...); uint32(code) != 0 {
		return windows.Errno(uint32(code))
	}
	return nil
}
