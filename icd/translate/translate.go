// Package translate serves the calls and queries that a driver lacks with the
// ones that it has.
package translate

import (
	"clmux/icd"
	"clmux/internal/cl"
)

// Call is one call of the API. It lies on the caller's C stack, so a driver may
// be given the address of any part of it.
type Call struct {
	Args [cl.MaxParams]uint64
	// Value is the handle or pointer to return.
	Value uint64
	// Status is the error code to return, directly or through errcode_ret.
	Status cl.Status
	Slot   int32
	// Scratch is room for the translation's own arguments. It is not zeroed.
	Scratch [64]uint64
}

// Translator translates for one vendor. Its methods are safe for concurrent use.
type Translator struct {
	vendor *icd.Vendor
}

// For returns the vendor's Translator.
func For(vendor *icd.Vendor) *Translator { return &Translator{vendor: vendor} }

// Offers reports whether Run can serve a slot that the driver lacks.
func (t *Translator) Offers(cl.Slot) bool { return false }

// Run serves a call that Offers accepts, setting its Status and Value.
func (t *Translator) Run(call *Call) { call.Status = cl.InvalidOperation }

// Answer is given a clGetPlatformInfo or clGetDeviceInfo that the driver has
// refused with call.Status. It answers the query, or leaves the refusal.
func (t *Translator) Answer(*Call) {}
