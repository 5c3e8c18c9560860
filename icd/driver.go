// Package icd deals with one vendor's driver: the handshake of cl_khr_icd, the
// vetting of its function table, and its quirks.
package icd

import (
	"strconv"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/internal/skip"
)

// maxPlatforms bounds a count that a broken driver left unset.
const maxPlatforms = 1 << 16

// Driver is a loaded driver library.
type Driver struct {
	Library dynlib.Library
	// Path is the file that was loaded.
	Path       string
	Convention native.Convention
	// Lookup is the driver's clGetExtensionFunctionAddress.
	Lookup    uintptr
	Platforms []*Platform
	// Rejected says why each other platform that the driver offered was left out.
	Rejected []string

	// These are for vetting a table after the first call. Either may be nil.
	module      *dynlib.Module
	definitions *definitions
}

// Options are choices for the handshake.
type Options struct {
	// AssumeICDExtension admits a platform that shows no sign of cl_khr_icd.
	AssumeICDExtension bool
}

// handshake holds what is needed only while a driver is being taken on.
type handshake struct {
	*Driver
	Options
	vetter *vetter
}

// Handshake asks a library for its platforms and vets their tables. A failure is a *skip.Error.
func Handshake(library dynlib.Library, options Options) (*Driver, error) {
	driver := &Driver{Library: library}
	h := handshake{Driver: driver, Options: options, vetter: newVetter(driver)}
	if h.module = h.vetter.module; h.module != nil {
		h.Path = h.module.Path
	}
	listPlatforms, err := h.findEntryPoint()
	if err != nil {
		return nil, err
	}
	ids, err := platformIDs(listPlatforms)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if err := h.addPlatform(id); err != nil {
			h.Rejected = append(h.Rejected, "platform "+strconv.Itoa(i)+" "+err.Error())
		}
	}
	if len(h.Platforms) == 0 {
		return nil, skip.Because(skip.NoPlatforms, h.Rejected[0])
	}
	h.finishVendors()
	h.vetter.recordDefinitions(driver)
	return driver, nil
}

// findEntryPoint returns clIcdGetPlatformIDsKHR.
func (h handshake) findEntryPoint() (uintptr, error) {
	const entryPoint = "clIcdGetPlatformIDsKHR"
	isLoader := skip.Because(skip.IsLoader, h.Path+" is an OpenCL loader; name a driver's own library")
	if h.vetter.addresses.IsLoader(h.vetter.module) {
		return 0, isLoader
	}
	if h.Lookup = h.vetter.ownSymbol(cl.GetExtensionFunctionAddress.String()); h.Lookup != 0 {
		name := native.NewString(entryPoint)
		defer name.Free()
		var address uintptr
		if address, h.Convention = native.CallDetecting(h.Lookup, name.Address); address != 0 {
			return address, nil
		}
		if address := h.vetter.ownSymbol(entryPoint); address != 0 {
			return address, nil
		}
		if h.Extension("clGetICDLoaderInfoOCLICD") != 0 {
			return 0, isLoader
		}
		return 0, skip.Because(skip.NotDriver, h.Path+" does not offer "+entryPoint)
	}
	return 0, skip.Because(skip.NotDriver, h.Path+" does not export clGetExtensionFunctionAddress")
}

// Extension asks the driver's clGetExtensionFunctionAddress for a function.
func (d *Driver) Extension(name string) uintptr {
	text := native.NewString(name)
	defer text.Free()
	return native.Call(d.Lookup, text.Address)
}

// function finds a function through look-up, or else among the library's symbols.
func (h handshake) function(name string) uintptr {
	if address := h.Extension(name); address != 0 && !h.vetter.inLoader(address) {
		return address
	}
	return h.vetter.ownSymbol(name)
}

func platformIDs(listPlatforms uintptr) ([]uintptr, error) {
	ids, status := listHandles(maxPlatforms, func(capacity, list, count uintptr) cl.Status {
		return cl.Status(native.Call(listPlatforms, capacity, list, count))
	})
	switch {
	case status != cl.Success:
		return nil, skip.Because(skip.NoPlatforms, "clIcdGetPlatformIDsKHR gave "+status.String())
	case len(ids) == 0:
		return nil, skip.Because(skip.NoPlatforms, "the driver lists none")
	default:
		return ids, nil
	}
}
