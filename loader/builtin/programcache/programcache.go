// Package programcache is the built-in layer that builds a program from the binary that an earlier process stored.
//
// The program keeps its own handle, which stays unbuilt. A second program, made from the binary, stands behind it and makes its
// kernels. Whatever a binary does not keep, such as the build log, is answered from the cache.
package programcache

import (
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/digest"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
	"clmux/loader/cachestore"
	"clmux/registry/settings"
)

// cache is safe for concurrent use.
type cache struct {
	next  *builtin.Next
	log   *diag.Log
	store *cachestore.Store
	// circumstances is the part of every key that is fixed when the drivers load.
	circumstances digest.Sum
	listDrivers   func() []*icd.Driver
	driverOf      func(handle uint64) *icd.Driver
	// drivers holds the hash of each driver whose programs are cached, by the address of its icd.Driver.
	drivers records.Set
	// isSuspended is set once the process has looked up a function that would bypass the layer.
	isSuspended atomic.Bool
	recent      recentKeys

	// programs holds a program for each that may be cached, and programAnswers the answers for each that stands on a binary.
	programs, programAnswers records.Set
	// kernels holds a kernel for each of those programs' kernels, and kernelAnswers the answers for each that has been asked about.
	kernels, kernelAnswers records.Set
}

// IsOn reports whether the settings ask for the cache.
func IsOn(s settings.Settings) bool { return s.Cache }

// Start starts the layer. It takes no call if the process cannot use a cache.
func Start(host builtin.Host) builtin.Handlers {
	folder := cachestore.FolderOf(host.Process)
	circumstances, obstacle := hashCircumstances(host.Settings.Translate)
	if folder == "" {
		obstacle = "the process has no home folder"
	}
	if obstacle != "" {
		host.Log.Print(diag.Drivers, logPrefix, "not used, since ", obstacle)
		return builtin.Handlers{Takes: func(cl.Slot) bool { return false }}
	}
	c := native.Make[cache]()
	c.next, c.log, c.store = host.Next, host.Log, cachestore.New(folder, host.Settings.CacheLimit)
	c.circumstances, c.listDrivers, c.driverOf = circumstances, host.Drivers, host.DriverOf
	// A closure that captured a *cache would link its type descriptor, which native.Make avoids.
	self := unsafe.Pointer(c)
	return builtin.Handlers{
		Takes:  takes,
		Handle: func(call *builtin.Call) { (*cache)(self).serve(call) },
		Loaded: func() { (*cache)(self).hashDrivers() },
	}
}

const logPrefix = "program cache: "

func takes(slot cl.Slot) bool {
	switch slot {
	case cl.CreateProgramWithSource, cl.RetainProgram, cl.ReleaseProgram, cl.BuildProgram, cl.CompileProgram, cl.LinkProgram,
		cl.GetProgramInfo, cl.GetProgramBuildInfo, cl.CreateKernel, cl.CreateKernelsInProgram, cl.CloneKernel, cl.RetainKernel,
		cl.ReleaseKernel, cl.GetKernelInfo, cl.GetKernelArgInfo, cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		return true
	default:
		return false
	}
}

func (c *cache) serve(call *builtin.Call) {
	switch slot := cl.Slot(call.Slot); slot {
	case cl.CreateProgramWithSource:
		c.createProgram(call)
	case cl.LinkProgram:
		c.link(call)
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		c.lookUp(call)
	case cl.CloneKernel, cl.RetainKernel, cl.ReleaseKernel, cl.GetKernelInfo, cl.GetKernelArgInfo:
		if k, isOurs := c.findKernel(call.Args[0]); isOurs {
			c.serveKernel(call, k)
		} else {
			c.next.Forward(call)
		}
	default:
		if p := c.findProgram(call.Args[0]); p != nil {
			c.serveProgram(call, p)
		} else {
			c.next.Forward(call)
		}
	}
}

// forwardOn forwards a call with another first argument.
func (c *cache) forwardOn(call *builtin.Call, object uint64) {
	original := call.Args[0]
	call.Args[0] = object
	c.next.Forward(call)
	call.Args[0] = original
}

// withText passes use the answer to a query for a string, if there is one.
func (c *cache) withText(slot cl.Slot, object, query uint64, use func(text string)) {
	c.next.WithInfo(slot, func(answer []byte) { use(cl.TextIn(answer)) }, object, query)
}
