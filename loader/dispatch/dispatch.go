// Package dispatch is the policy of the library at run time: it loads the drivers
// at the first call, decides what serves each call, and answers the
// calls that are the loader's own. Package exports supplies the mechanism.
//
// After the first call, nothing here takes a lock or allocates for each call.
package dispatch

import (
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/loader"
	"clmux/loader/observe"
)

// Stubs are the library's C functions, by slot. A slot that has no such function holds 0.
type Stubs struct {
	// Routes find a call's driver. They are the innermost layer's target.
	Routes *cl.Table
	// Extensions are the entry points that extension look-up returns.
	Extensions *cl.Table
	// LoaderInfo is clGetICDLoaderInfoOCLICD, which calls the function LoaderInfo.
	LoaderInfo uintptr
}

// Reach says which calls may take a Shortcut.
type Reach int

// The reaches.
const (
	// FromEntryPoints bypasses the outermost table, so it is for a process with no layer.
	FromEntryPoints Reach = iota
	FromRoutes
	// WithoutHandles is FromRoutes for a driver without cl_khr_icd. No handle is dereferenced, and any shortcut of the slot serves.
	WithoutHandles
)

// Router sends each call of the API to a Shortcut, or else to Dispatcher.Dispatch.
type Router interface {
	Stubs() Stubs
	// SetOutermost sets the table that the entry points call.
	SetOutermost(table *cl.Table)
	// EnableShortcuts comes before any is added. Several threads may call it at once.
	EnableShortcuts(Reach)
	DisableShortcuts()
	// A slot has room for only so many of each kind, and keeps the first. Forget drops them all.
	AddKnown(cl.Slot, KnownFunction)
	AddShortcut(cl.Slot, Shortcut)
	Forget(cl.Slot)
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

	loaded flag
	// Attempts at loading are numbered from 1.
	lastBegun, lastFinished atomic.Uintptr
	loadingProcess          atomic.Uintptr
	entered                 enteredLibraries
	held                    loader.HeldLibraries

	// These are nil until Load has got that far.
	vendors  atomic.Pointer[vendorSet]
	snapshot atomic.Pointer[loader.Snapshot]
	chain    atomic.Pointer[layerChain]
	// unknown serves the objects of no loaded driver. It is nil until there is one.
	unknown atomic.Pointer[vendor]

	shortcutsEnabled atomic.Bool
	// See mayDereference.
	isOpeningDrivers, layersEnding, layersEnded atomic.Bool
}

// Log returns the debug log, which may be nil.
func (d *Dispatcher) Log() *diag.Log { return d.log.Load() }

// Observer returns what logs and traces calls, which may be nil.
func (d *Dispatcher) Observer() *observe.Observer {
	return (*observe.Observer)(atomic.LoadPointer(&d.observer))
}
