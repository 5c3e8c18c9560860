// Package dispatch is the policy of the library at run time: it loads the drivers
// at the first call, chooses what serves each slot of each driver, and answers the
// calls that are the loader's own. Package exports supplies the mechanism.
//
// After the first call, nothing here takes a lock or allocates for each call.
package dispatch

import (
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/loader"
	"clmux/loader/observe"
)

// Stubs are the library's C functions, by slot. A slot that has no such function holds 0.
type Stubs struct {
	// Routes find a call's driver. They are the innermost layer's target.
	Routes *cl.Table
	// Unsupported return CL_INVALID_OPERATION.
	Unsupported *cl.Table
	// Translated call the vendor's Translator. They and Intercepted are there once Dispatcher.Load has begun.
	Translated *cl.Table
	// Intercepted call Dispatcher.Intercept.
	Intercepted *cl.Table
	// Extensions are the entry points that extension look-up returns.
	Extensions *cl.Table
	// LoaderInfo is clGetICDLoaderInfoOCLICD, which calls the function LoaderInfo.
	LoaderInfo uintptr
}

// Router sends each call of the API to a table.
type Router interface {
	Stubs() Stubs
	// Adapt returns the vendor's functions, callable in the API's calling convention.
	Adapt(vendor *icd.Vendor) *cl.Table
	// Bind sends the objects whose first word is key to a vendor, in place of any earlier one.
	// A provisional key is passed to Dispatcher.BindTable at each call, until it is bound again.
	// It takes no earlier one's place.
	Bind(key uintptr, vendor *Vendor, isProvisional bool)
	// Bound returns the vendor of a key, or nil.
	Bound(key uintptr) *Vendor
	// BindAll sends every handle to a vendor, and has none read.
	BindAll(vendor *Vendor)
	// CheckHandles sets whether a handle must pass Dispatcher.IsDriversHandle before it is read.
	CheckHandles(checks bool)
	// Cache puts a bound key in the dispatch cache now, before it has taken any call.
	Cache(key uintptr)
	// EnableCache lets the entry points use the dispatch cache, which bypasses every layer.
	EnableCache()
	// SetOutermost sets the table that the entry points call when they do not use the cache.
	SetOutermost(table *cl.Table)
	// ObserverHooks is asked only where calls are logged or traced.
	ObserverHooks() observe.Hooks
}

// Dispatcher is the library's state. Its methods are safe for concurrent use, but for Load.
type Dispatcher struct {
	Router  Router
	Threads Threads

	// log holds nil, which writes nothing, until the settings are read.
	log atomic.Pointer[diag.Log]
	// observer is nil unless calls are logged or traced. It has no type for the reason that native.Make gives.
	observer unsafe.Pointer

	loaded         flag
	loadingProcess atomic.Uintptr
	aborted        abortedLoads

	// These are nil until Load has got that far.
	vendors  atomic.Pointer[vendorSet]
	snapshot atomic.Pointer[loader.Snapshot]
	chain    atomic.Pointer[layerChain]

	// standalone is set while a driver without cl_khr_icd takes every call.
	standalone, layersEnded atomic.Bool
}

// Log returns the debug log, which may be nil.
func (d *Dispatcher) Log() *diag.Log { return d.log.Load() }

// Observer returns what logs and traces calls, which may be nil.
func (d *Dispatcher) Observer() *observe.Observer {
	return (*observe.Observer)(atomic.LoadPointer(&d.observer))
}

// Serve is given the calls that name no driver, or may not need one. It sets the
// call's Status and Value, or else reports that the call is to be forwarded.
func (d *Dispatcher) Serve(call *translate.Call) (forward bool) {
	args, status := &call.Args, cl.Success
	switch cl.Slot(call.Slot) {
	case cl.GetPlatformIDs:
		status = d.listPlatforms(uint32(args[0]), uintptr(args[1]), uintptr(args[2]))
	case cl.GetExtensionFunctionAddress:
		call.Value = uint64(d.findFunction(uintptr(args[0])))
	case cl.GetExtensionFunctionAddressForPlatform:
		function, isOurs := d.ownFunction(uintptr(args[1]))
		call.Value, forward = uint64(function), !isOurs
	case cl.UnloadCompiler:
		// It is a hint, and names no platform to pass it to.
	}
	call.Status = status
	return forward
}

// Intercept is given the calls that the loader checks or answers before a driver
// that has the function sees them. Its result is that of Serve.
func (d *Dispatcher) Intercept(vendor *Vendor, call *translate.Call) (forward bool) {
	args, slot := &call.Args, cl.Slot(call.Slot)
	switch {
	case vendor.IsScreened(slot):
		call.Status = icd.Screen(slot, args)
		return call.Status == cl.Success
	case slot == cl.GetDeviceIDs && vendor.filtersDevices:
		call.Status = d.listDevices(uintptr(args[0]), args[1], uint32(args[2]), uintptr(args[3]), uintptr(args[4]))
		return false
	case slot == cl.CreateContextFromType && vendor.filtersDevices:
		call.Value, call.Status = d.createContextFromType(call)
		return false
	case slot == cl.GetDeviceIDs:
		return d.askDriverForDevices(vendor, call)
	case slot == cl.CreateContextFromType:
		d.startDevices(vendor, d.ContextPlatform(uintptr(args[0])))
	}
	return true
}
