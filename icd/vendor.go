package icd

import (
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// Verdict is what vetting made of a slot.
type Verdict uint8

// The verdicts. A slot with one of the first three has no function.
const (
	Null       Verdict = iota // NULL, or holding nothing that does the work
	PastEnd                   // the table ends before it
	Fatal                     // filled, but known to end the process
	Present                   // the driver's own
	Redirected                // the driver's symbol, in place of what the table held
)

// Vendor is one vetted function table. Its fields do not change once it is returned.
type Vendor struct {
	Driver *Driver
	// Platforms share the table. A table that belongs to no known driver has none.
	Platforms []*Platform
	// Version is the highest that those platforms claim.
	Version cl.Version
	// Key is the first word of the table's objects, or 0 for a standalone driver.
	Key uintptr
	// Managed is true for cl_khr_icd 2.0, whose objects hold Dispatch in their second word.
	Managed bool
	// Functions are the driver's own that are safe to call; 0 for the rest.
	Functions cl.Table
	Verdicts  [cl.SlotCount]Verdict
	// Dispatch is the table that the library sends calls through, and fills.
	// It never moves and is never freed.
	Dispatch *cl.Table
	// RacyDeviceStart marks a driver whose first clGetDeviceIDs must run alone.
	RacyDeviceStart bool

	// words is the table as it was vetted, or nil if the functions came from elsewhere. It seemed to end at length.
	words       *cl.Table
	length      int
	screened    []cl.Slot
	equivalents [cl.SlotCount]atomic.Uintptr
}

func newVendor(driver *Driver, key uintptr) *Vendor {
	return &Vendor{Driver: driver, Key: key, Version: cl.Version10, Dispatch: native.New[cl.Table]()}
}

// Has reports whether the driver's own function can be called.
func (v *Vendor) Has(slot cl.Slot) bool { return v.Functions[slot] != 0 }

// IsScreened reports whether a slot's arguments must be checked before the driver sees them.
func (v *Vendor) IsScreened(slot cl.Slot) bool { return slices.Contains(v.screened, slot) }

// Invoke calls a function that the driver has, and returns what it returns.
// Addresses among the arguments must not be of Go memory.
func (v *Vendor) Invoke(slot cl.Slot, args ...uint64) uintptr {
	return native.CallWide(v.Functions[slot], cl.Functions[slot].Wide, cl.Functions[slot].Narrow, args...)
}

// Call calls a function that returns an error code, if the driver has it.
func (v *Vendor) Call(slot cl.Slot, args ...uint64) cl.Status {
	if !v.Has(slot) {
		return cl.InvalidOperation
	}
	// Invoke is too large to be inlined, and every translated call comes this way.
	return cl.Status(native.CallWide(v.Functions[slot], cl.Functions[slot].Wide, cl.Functions[slot].Narrow, args...))
}
