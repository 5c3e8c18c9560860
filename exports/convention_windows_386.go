package exports

// #include "clmux.h"
// #include "convention_windows_386.h"
import "C"

import (
	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
)

// Adapt gives a cdecl driver's functions stdcall thunks.
func (router) Adapt(vendor *icd.Vendor) *cl.Table {
	if vendor.Driver.Convention != native.Cdecl {
		return &vendor.Functions
	}
	dispatcher.Log().Print(diag.Drivers, vendor.Driver.Path, " is cdecl, so its calls go through thunks")
	adapted := new(cl.Table)
	for slot, thunk := range table(&C.clmux_thunks) {
		if vendor.Functions[slot] != 0 {
			adapted[slot] = thunk
		}
	}
	return adapted
}
