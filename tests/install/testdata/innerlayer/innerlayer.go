// Package innerlayer is a built-in layer that takes every call. It answers clFlush itself, and forwards the rest.
package innerlayer

import (
	"clmux/internal/cl"
	"clmux/loader/builtin"
	"clmux/registry/settings"
)

// IsOn is always true.
func IsOn(settings.Settings) bool { return true }

// Start returns the layer's handlers.
func Start(host builtin.Host) builtin.Handlers {
	next := host.Next
	return builtin.Handlers{
		Takes: func(cl.Slot) bool { return true },
		Handle: func(call *builtin.Call) {
			if cl.Slot(call.Slot) == cl.Flush {
				call.Status = cl.OutOfResources
				return
			}
			next.Forward(call)
		},
	}
}
