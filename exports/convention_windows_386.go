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

// adapted returns the vendor's functions, callable as stdcall.
func adapted(vendor *icd.Vendor) cl.Table {
	functions := vendor.Functions
	if vendor.Driver.Convention != native.Cdecl {
		return functions
	}
	log.Load().Print(diag.Drivers, vendor.Driver.Path, " is cdecl, so its calls go through thunks")
	for slot, thunk := range table(&C.clmux_thunks) {
		if functions[slot] != 0 {
			functions[slot] = thunk
		}
	}
	return functions
}
