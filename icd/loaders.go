package icd

import (
	"runtime"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

const loaderInfoName = "clGetICDLoaderInfoOCLICD"

// knownLoader is this library, or another loader that was met during the first call.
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

// isLoader tells ICD loaders, this one and others, from drivers. Names do not: clvk has a loader's,
// and wheels rename loaders. Nor may a loader be asked. Any call makes it load every driver, and
// the older ones deadlock when they come to their own registration.
func isLoader(module *dynlib.Module) bool {
	switch {
	case module == nil:
		return false
	case loaderAt(module.Base) != nil:
		return true
	case !loadsDrivers(module):
		return false
	}
	module.Pin() // Or a driver could take its address.
	addLoader(module)
	return true
}

var hasMetFirstLoader atomic.Bool

// meetFirstLoader notes the loader to which a driver's references are bound, which may not be this one.
func meetFirstLoader() {
	if hasMetFirstLoader.Swap(true) {
		return
	}
	if first := dynlib.GlobalSymbol(cl.GetPlatformIDs.String()); loaderAt(first) == nil {
		isLoader(dynlib.ModuleAt(first))
	}
}

// loadsDrivers reports whether a module offers the API to programs, reads the registrations of drivers,
// opens libraries and looks for their entry point.
func loadsDrivers(module *dynlib.Module) bool {
	// This is several times any loader, and spares reading a driver with a compiler in it.
	const largestLoader = 16 << 20
	if !module.Defines(cl.GetPlatformIDs.String()) || module.Defines(entryPointName) || module.Size() > largestLoader {
		return false
	}
	registrations, opener := "OpenCL/vendors", "dlopen"
	if runtime.GOOS == "windows" {
		registrations, opener = `OpenCL\Vendors`, "LoadLibrary"
	}
	if !module.Mentions(registrations) && !module.Mentions("OCL_ICD_VENDORS") || !module.Mentions(opener) || !module.Mentions(entryPointName) {
		return false
	}
	// A few drivers do all that too. They advertise cl_khr_icd, which only loaders new enough to name themselves look for.
	return module.Mentions(loaderInfoName) || !module.Mentions("cl_khr_icd")
}
