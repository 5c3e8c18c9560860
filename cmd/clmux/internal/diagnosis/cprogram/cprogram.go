// Package cprogram lets the tool behave towards a driver as a C program does: link a library, pass callbacks, and run
// destructors at exit.
package cprogram

import "github.com/ebitengine/purego"

// NewCallback returns a C function pointer, with OpenCL's calling convention, that calls a Go function whose parameters
// and result are uintptr. It is never freed.
func NewCallback(function any) uintptr { return purego.NewCallback(function) }
