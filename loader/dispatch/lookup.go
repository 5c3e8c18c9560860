package dispatch

import (
	"cmp"
	"math"
	"strings"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/release"
)

// ownFunction looks up the extension functions that the loader answers for without asking a driver. name is a C string or NULL.
func (d *Dispatcher) ownFunction(name uintptr) (function uintptr, isOurs bool) {
	if name == 0 {
		return 0, true
	}
	stubs, text := d.Router.Stubs(), native.StringAt(name, math.MaxInt)
	switch text {
	case "clIcdSetPlatformDispatchDataKHR":
		return 0, true // Hide it, since a program could use it to replace the loader's dispatch data.
	case "clGetICDLoaderInfoOCLICD":
		return stubs.LoaderInfo, true
	}
	// Extensions with a slot in the table go through the loader, for any platform.
	for slot, entryPoint := range stubs.Extensions {
		if entryPoint != 0 && cl.Functions[slot].Name() == text {
			return entryPoint, true
		}
	}
	return 0, false
}

// coreStandIn returns a core function for a Khronos extension's name that a platform does not know, or else 0. Programs take
// an address as proof of the feature, so the platform's version must guarantee that.
func (d *Dispatcher) coreStandIn(id, name uintptr) uintptr {
	text := native.StringAt(name, math.MaxInt)
	for row := range cl.Equivalents {
		e := &cl.Equivalents[row]
		if e.Name() != text || !strings.HasSuffix(text, "KHR") || !d.vendorSet().translates {
			continue
		}
		platform := d.findPlatform(cmp.Or(id, d.DefaultPlatform()))
		if platform == nil || platform.Version < cl.Functions[e.Core].Since || !platform.Vendor.Has(e.Core) {
			return 0
		}
		if isOptional := e.Core == cl.CreateProgramWithIL && platform.Version >= cl.Version30; !isOptional && platform.Extension(name) == 0 {
			return d.Router.Stubs().Routes[e.Core]
		}
	}
	return 0
}

// findFunction implements clGetExtensionFunctionAddress.
func (d *Dispatcher) findFunction(name uintptr) uintptr {
	function, isOurs := d.ownFunction(name)
	if isOurs {
		return function
	}
	platforms, text := d.platforms(), native.StringAt(name, math.MaxInt)
	// One vendor's platforms share a suffix, but not all its extensions. ocl-icd takes
	// an empty suffix to fit every name, so those platforms are asked last.
	for _, wantsEmpty := range [...]bool{false, true} {
		for i := range platforms {
			if platform := &platforms[i]; function == 0 && (platform.Suffix == "") == wantsEmpty && strings.HasSuffix(text, platform.Suffix) {
				function = d.lookUp(platform.Platform, name)
			}
		}
	}
	return function
}

func (d *Dispatcher) lookUp(platform *icd.Platform, name uintptr) (function uintptr) {
	if driver := platform.Vendor.Driver; driver.Lookup != 0 {
		function = driver.LookUp(name)
	} else {
		function = platform.Extension(name) // A driver without cl_khr_icd may lack clGetExtensionFunctionAddress.
	}
	set := d.vendorSet()
	if vendor := set.find(platform.Vendor); vendor != nil && set.translates && function != 0 {
		return vendor.translator.InterceptLookUp(name, function)
	}
	return function
}

// LoaderInfo implements clGetICDLoaderInfoOCLICD.
func LoaderInfo(param uint32, size, value, sizeOut uintptr) cl.Status {
	var answer string
	switch param {
	case cl.LoaderOpenCLVersion:
		answer = "OpenCL 3.1\x00"
	case cl.LoaderVersion:
		answer = release.Version + "\x00"
	case cl.LoaderName:
		answer = "clmux\x00"
	case cl.LoaderVendor:
		answer = "The clmux project\x00"
	}
	if answer == "" {
		return cl.InvalidValue
	}
	return icd.Reply(unsafe.Slice(unsafe.StringData(answer), len(answer)), uint64(size), uint64(value), uint64(sizeOut))
}
