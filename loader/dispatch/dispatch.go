// Package dispatch is the policy of the library at run time: it loads the drivers
// at the first call, decides what serves each call, and answers the
// calls that are the loader's own. Package exports supplies the mechanism.
//
// After the first call, nothing here takes a lock or allocates for each call.
package dispatch

import (
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/loader"
	"clmux/loader/buildretry"
	"clmux/loader/builtin"
	"clmux/loader/quarantine"
)

// Stubs are the library's C functions, by slot. A slot that has no such function holds 0.
type Stubs struct {
	// Routes find a call's driver and call it. They are the table that the innermost layer calls.
	Routes *cl.Table
	// Extensions are the entry points that extension look-up returns.
	Extensions *cl.Table
	// LoaderInfo is clGetICDLoaderInfoOCLICD, which calls the function LoaderInfo.
	LoaderInfo uintptr
}

// ShortcutMode says which C functions may use shortcuts.
type ShortcutMode int

// The modes.
const (
	// FromEntryPoints lets the exported functions bypass the outermost table, so it is only for a process with no layer.
	FromEntryPoints ShortcutMode = iota
	// FromRoutes lets only the routes use shortcuts, after a call has passed through the layers.
	FromRoutes
	// WithoutHandles is FromRoutes for a driver without cl_khr_icd. No handle is dereferenced, and any shortcut of the slot serves.
	WithoutHandles
)

// Router sends each call of the API to a Shortcut, or else to Dispatcher.Dispatch.
type Router interface {
	Stubs() Stubs
	// SetOutermost sets the table that the entry points call.
	SetOutermost(table *cl.Table)
	// EnableShortcuts must be called before a shortcut is added. Several threads may call it at once.
	EnableShortcuts(ShortcutMode)
	DisableShortcuts()
	// A slot holds a limited number of known functions and shortcuts, and ignores any more. Forget drops them all.
	AddKnown(cl.Slot, KnownFunction)
	AddShortcut(cl.Slot, Shortcut)
	Forget(cl.Slot)
	// NewLayerStubs returns a new table of C functions that enter the built-in layers of a side.
	NewLayerStubs(builtin.Side) *cl.Table
	// LayerSystem returns the C functions that the built-in layers may use.
	LayerSystem() builtin.System
}

// Dispatcher is the library's state. Its methods are safe for concurrent use, except Load.
type Dispatcher struct {
	Router  Router
	Threads Threads
	// BuiltIns are the built-in layers that the settings may turn on.
	BuiltIns *builtin.List
	Relays   builtin.RelayPool

	// log is nil until the settings are read. A nil Log writes nothing.
	log atomic.Pointer[diag.Log]
	// builtIns is nil unless a built-in layer is on.
	builtIns atomic.Pointer[builtin.Stack]

	loaded flag
	// Attempts at loading are numbered from 1.
	lastBegun, lastFinished atomic.Uintptr
	loadingProcess          atomic.Uintptr
	entered                 enteredLibraries
	held                    loader.HeldLibraries
	// records is open while drivers load, and after an exception or a longjmp until the next attempt.
	records *quarantine.Records

	// Each of these is nil until Load publishes it.
	vendors  atomic.Pointer[vendorSet]
	snapshot atomic.Pointer[loader.Snapshot]
	chain    atomic.Pointer[layerChain]
	// unknown serves objects that belong to no loaded driver. It is created for the first such object.
	unknown atomic.Pointer[vendor]

	// retrier is created for the first build.
	retrier atomic.Pointer[buildretry.Retrier]

	shortcutsEnabled atomic.Bool
	// See mayDereference.
	isOpeningDrivers, layersEnding, layersEnded atomic.Bool
}

// Log returns the debug log, which may be nil.
func (d *Dispatcher) Log() *diag.Log { return d.log.Load() }

// BuiltInStack returns the built-in layers that are on, or nil.
func (d *Dispatcher) BuiltInStack() *builtin.Stack { return d.builtIns.Load() }
