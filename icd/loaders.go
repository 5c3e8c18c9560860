package icd

import (
	"runtime"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

const loaderInfoName = "clGetICDLoaderInfoOCLICD"

// knownLoader is a node in the list of ICD loaders in this process: this library, and any others that were found
// during the first call.
type knownLoader struct {
	next   *knownLoader
	module *dynlib.Module
}

var knownLoaders atomic.Pointer[knownLoader]

func addLoader(module *dynlib.Module) {
	known := &knownLoader{module: module}
	for known.next = knownLoaders.Load(); !knownLoaders.CompareAndSwap(known.next, known); {
		known.next = knownLoaders.Load()
	}
}

// loaderAt returns the known loader that holds address, or nil.
func loaderAt(address uintptr) *dynlib.Module {
	if knownLoaders.Load() == nil && native.InLibrary() != 0 {
		if own := dynlib.ModuleAt(native.InLibrary()); own != nil {
			addLoader(own)
		}
	}
	for known := knownLoaders.Load(); known != nil; known = known.next {
		if known.module.Contains(address) {
			return known.module
		}
	}
	return nil
}

// isLoadersCode reports whether address is part of a known loader. Where clmux is built into a program, the rest of that
// program is not: it may put functions of its own in a dispatch table.
func isLoadersCode(address uintptr) bool {
	module := loaderAt(address)
	if own := dynlib.StaticCode; module != nil && module.Contains(own.Start) {
		return address >= own.Start && address < own.End
	}
	return module != nil
}

// isLoader reports whether a module is an ICD loader, and if so adds it to knownLoaders.
//
// The file name is no guide: clvk is named like a loader, and Python wheels rename loaders. Calling the module is
// unsafe too, because any call makes a loader load every driver, and older loaders deadlock when they find themselves
// registered as one. So the module's contents are inspected.
func isLoader(module *dynlib.Module) bool {
	switch {
	case module == nil:
		return false
	case loaderAt(module.Base) != nil:
		return true
	case !loadsDrivers(module):
		return false
	}
	module.Pin() // If it were unloaded, a driver could be mapped at its address.
	addLoader(module)
	return true
}

var hasRecordedGlobalLoader atomic.Bool

// recordGlobalLoader records the loader that comes first in the global symbol scope, which may not be this library. A
// driver's references to OpenCL functions are bound to that loader.
func recordGlobalLoader() {
	if hasRecordedGlobalLoader.Swap(true) {
		return
	}
	if first := dynlib.GlobalSymbol(cl.GetPlatformIDs.String()); loaderAt(first) == nil {
		isLoader(dynlib.ModuleAt(first))
	}
}

// loadsDrivers reports whether a module looks like a loader: it exports the API, and contains the strings needed to
// find the registered drivers, open them and look up their entry point.
func loadsDrivers(module *dynlib.Module) bool {
	// This is several times the size of any loader. It avoids scanning a driver that contains a compiler.
	const largestLoader = 16 << 20
	if !module.Defines(cl.GetPlatformIDs.String()) || module.Defines(entryPointName) || module.Size() > largestLoader {
		return false
	}
	registrations, opener := "OpenCL/vendors", "dlopen"
	if runtime.GOOS == "windows" {
		registrations, opener = `OpenCL\Vendors`, "LoadLibrary"
	}
	if !module.ContainsText(registrations) && !module.ContainsText("OCL_ICD_VENDORS") || !module.ContainsText(opener) || !module.ContainsText(entryPointName) {
		return false
	}
	// A few drivers match all of the above. They contain "cl_khr_icd" because they advertise it. The only loaders
	// that contain that string are new enough to have clGetICDLoaderInfoOCLICD too.
	return module.ContainsText(loaderInfoName) || !module.ContainsText("cl_khr_icd")
}
