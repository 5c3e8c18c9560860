package icd

import (
	"runtime"
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

const loaderInfoName = "clGetICDLoaderInfoOCLICD"

// loaderTest tells ICD loaders, this one and others, from drivers. Names do not: clvk has a loader's,
// and wheels rename loaders. Nor may a loader be asked. Any call makes it load every driver, and
// the older ones deadlock when they come to their own registration.
type loaderTest struct {
	addresses *dynlib.AddressMap
	// drivers are the modules that have been found not to be loaders.
	drivers []*dynlib.Module
}

// knownLoader is a loader that was met during the first call.
type knownLoader struct {
	next *knownLoader
	base uintptr
	name string
}

var knownLoaders atomic.Pointer[knownLoader]

// holds reports whether address lies in a loader.
func (t *loaderTest) holds(address uintptr) bool {
	module := t.addresses.ModuleAt(address)
	if module == nil || slices.Contains(t.drivers, module) {
		return false
	}
	if module.Contains(native.InLibrary()) {
		return true
	}
	for known := knownLoaders.Load(); known != nil; known = known.next {
		if known.base == module.Base && known.name == module.Name {
			return true
		}
	}
	// Later, the dynamic linker must not be asked. By then the handshake has met each loader that a driver can be bound to.
	if t.addresses.IsLate() || !loadsDrivers(module) {
		t.drivers = append(t.drivers, module)
		return false
	}
	known := &knownLoader{base: module.Base, name: module.Name}
	for known.next = knownLoaders.Load(); !knownLoaders.CompareAndSwap(known.next, known); {
		known.next = knownLoaders.Load()
	}
	return true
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
