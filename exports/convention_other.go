//go:build !(windows && 386)

package exports

import (
	"clmux/icd"
	"clmux/internal/cl"
)

// adapted returns the vendor's functions, callable in the API's convention. Here there is only one.
func adapted(vendor *icd.Vendor) cl.Table { return vendor.Functions }
