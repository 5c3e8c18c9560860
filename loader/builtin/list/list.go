// Package list names the built-in layers. No other package imports one.
package list

import (
	"clmux/loader/builtin"
	"clmux/loader/builtin/addoptions"
	"clmux/loader/builtin/imitate"
	"clmux/loader/builtin/observe"
	"clmux/loader/builtin/programcache"
	"clmux/loader/builtin/synchronous"
)

// Layers is every built-in layer, in the order in which a call passes through them.
var Layers = builtin.List{
	builtin.Outer: {
		// This comes first, so that logs and traces show the options that the driver gets.
		{IsOn: addoptions.IsOn, Start: addoptions.Start},
		{IsOn: observe.IsOn, Start: observe.Start},
		// This comes behind the tracer, so that traces show the imitated device and its refusals.
		{IsOn: imitate.IsOn, Start: imitate.Start},
	},
	// The users' layers come here.
	builtin.Inner: {
		// This comes behind the tracer, so that a kernel that crashes does so inside its own call.
		{IsOn: synchronous.IsOn, Start: synchronous.Start},
		{IsOn: programcache.IsOn, Start: programcache.Start},
	},
}
