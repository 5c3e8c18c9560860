// Package hosting lets a Go program stand in for a C program that uses OpenCL.
// It is apart from package native so that the library does not carry it.
package hosting

import "github.com/ebitengine/purego"

// NewCallback returns a C function, of the API's convention, that calls a Go
// function whose parameters and result are uintptr. It is never freed.
func NewCallback(function any) uintptr { return purego.NewCallback(function) }
