// Package dxgi asks in which order Windows prefers the display adapters.
package dxgi

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

//sys createFactory(id *windows.GUID, factory **object) (result int32, err error) [false] = dxgi.CreateDXGIFactory?

var factoryInterface = windows.GUID{
	Data1: 0x7B7166EC, Data2: 0x21C7, Data3: 0x44AE, Data4: [8]byte{0xB2, 0x1A, 0xC9, 0xAE, 0x32, 0x1A, 0xE3, 0x69},
}

// Positions in the method tables.
const (
	release             = 2
	factoryEnumAdapters = 7
	adapterGetDesc      = 8
)

const maxAdapters = 1 << 10

// object is a COM object.
type object struct{ methods *[adapterGetDesc + 1]uintptr }

// description is DXGI_ADAPTER_DESC.
type description struct {
	_    [128]uint16
	_    [4]uint32
	_    [3]uintptr
	luid windows.LUID
}

// Preference returns the adapters, the preferred one first; none if DXGI cannot say.
func Preference() []windows.LUID {
	var factory *object
	if result, err := createFactory(&factoryInterface, &factory); err != nil || result < 0 || factory == nil {
		return nil
	}
	defer factory.call(release)
	var order []windows.LUID
	for index := range uintptr(maxAdapters) {
		var adapter *object
		if !factory.call(factoryEnumAdapters, index, uintptr(unsafe.Pointer(&adapter))) || adapter == nil {
			break
		}
		var about description
		if adapter.call(adapterGetDesc, uintptr(unsafe.Pointer(&about))) {
			order = append(order, about.luid)
		}
		adapter.call(release)
	}
	return order
}

// call reports whether a method succeeded. mkwinsyscall cannot bind methods.
//
//go:uintptrescapes
func (o *object) call(method int, args ...uintptr) bool {
	result, _, _ := syscall.SyscallN(o.methods[method], append([]uintptr{uintptr(unsafe.Pointer(o))}, args...)...)
	return int32(result) >= 0
}
