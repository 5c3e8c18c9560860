// Package list names the built-in layers. No other package imports one.
package list

import (
	"clmux/loader/builtin"
	"clmux/loader/builtin/observe"
)

// Layers is every built-in layer, in the order in which a call passes through them.
var Layers = builtin.List{
	builtin.Outer: {
		{IsOn: observe.IsOn, Start: observe.Start},
	},
	// The users' layers come here.
	builtin.Inner: {},
}
