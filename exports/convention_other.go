//go:build !(windows && 386)

package exports

import (
	"clmux/icd"
	"clmux/internal/cl"
)

// Adapt has nothing to do where there is only one convention.
func (router) Adapt(vendor *icd.Vendor) *cl.Table { return &vendor.Functions }
