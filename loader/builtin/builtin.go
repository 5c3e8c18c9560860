// Package builtin is the interface of the built-in layers, which hold the library's optional behaviour. Like a user's
// layer, each one takes some slots of the dispatch table and passes calls on. It is written in Go, and needs no C of its own.
//
// A call passes through these in order:
//
//	program -> Outer built-in layers -> users' layers -> Inner built-in layers -> routes -> driver
//
// To add a layer, write a package under this one that provides the two functions of a Layer, and add a line to package list.
// A layer that is off runs no code and allocates nothing after IsOn. A call of a slot that no layer takes does not enter Go.
//
// A layer is a struct of functions and not a Go interface, because converting a value to an interface links the
// descriptors of all the types that it reaches. Their relocations would cost every process private memory, even with the layer off.
package builtin

import (
	"time"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/registry"
	"clmux/registry/settings"
)

// Side is a position relative to the users' layers.
type Side int16

// The sides. The generated C has a set of stubs for each.
const (
	// Outer layers see what the program called, with the handles that the program holds.
	Outer Side = iota
	// Inner layers see the drivers' own handles, and users' layers see their results as they would a driver's.
	Inner
	sideCount
)

// List holds the layers of each Side, in the order in which a call passes through them.
type List [sideCount][]Layer

// Layer is one built-in layer, whether on or off.
type Layer struct {
	// IsOn reports whether the settings ask for the layer.
	IsOn func(settings.Settings) bool
	// Start is called before the drivers are loaded, if the layer is on. It must not use Host.Next yet.
	// It is called once, unless memory runs out while the layers start. They then all start again at the next call.
	Start func(Host) Handlers
}

// Host is what a layer is given when it starts. The layer may keep any of it for the life of the process.
type Host struct {
	Settings settings.Settings
	Process  registry.Process
	// Log is nil unless the settings ask for debug output.
	Log *diag.Log
	// Next is everything between this layer and the drivers.
	Next *Next
	// Relays let the layer see the calls of callbacks and extension functions.
	Relays Relays
	// Drivers returns the drivers that have been loaded.
	Drivers func() []*icd.Driver
	// DriverOf returns the driver of a handle that an Inner layer sees, or nil.
	DriverOf func(handle uint64) *icd.Driver
	// Explain tells the other layers why this one refuses the call that this thread is making. See Stack.Explain.
	Explain func(text []byte)
	System
}

// Handlers are the functions of a layer that has started. Only Takes and Handle are required.
type Handlers struct {
	// Takes reports whether the layer wants the calls of a slot. It is asked once for each slot.
	Takes func(cl.Slot) bool
	// Handle serves a call, on any thread. It either sets Value and Status itself, or has Next.Forward set them.
	// If it changes Args, it must restore them before it returns, since an earlier layer may still read them.
	Handle func(*Call)
	// Loaded is called when the drivers and the users' layers have been loaded. It may be called more than once.
	Loaded func()
	// Exit is called when the process exits normally. Other libraries' destructors may still make calls after it.
	Exit func()
	// OnRelay serves a call of a function that Host.Relays has bound for this layer.
	OnRelay RelayHandler
	// OnExplanation is told why clmux refuses the call that this thread is making. It must not keep the text.
	OnExplanation func(text []byte)
}

// System is what the library's C code provides for the layers.
type System struct {
	// GetRelays fills a table with the C functions that call RelayPool.Serve. Use Host.Relays.
	GetRelays func(*RelayTable)
	// Now reads a monotonic clock.
	Now func() time.Duration
	// CurrentThread is the C function clmux_os_thread. Use Thread.
	CurrentThread uintptr
}
