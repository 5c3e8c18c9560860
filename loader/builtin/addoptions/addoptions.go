// Package addoptions is the built-in layer that adds the user's options to every build and compile.
package addoptions

import (
	"unsafe"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/registry/settings"
)

// IsOn reports whether the settings have options to add.
func IsOn(s settings.Settings) bool { return s.BuildOptions != "" }

// Start starts the layer.
func Start(host builtin.Host) builtin.Handlers {
	// A closure that captured a *builtin.Next would link its type descriptor.
	next, added := unsafe.Pointer(host.Next), host.Settings.BuildOptions
	return builtin.Handlers{
		Takes:  func(slot cl.Slot) bool { return slot == cl.BuildProgram || slot == cl.CompileProgram },
		Handle: func(call *builtin.Call) { forwardWith((*builtin.Next)(next), call, added) },
	}
}

func forwardWith(next *builtin.Next, call *builtin.Call, added string) {
	options := &call.Args[buildoptions.At]
	original, given := *options, buildoptions.Text(*options)
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(len(given) + len(" ") + len(added) + len("\x00"))
	if !ok {
		call.Status = cl.OutOfHostMemory
		return
	}
	buildoptions.AppendMerged(block.Bytes()[:0], given, added)
	*options = uint64(block.Address)
	next.Forward(call)
	*options = original
}
