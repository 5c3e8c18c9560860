//go:build !guest

package native

import "github.com/ebitengine/purego"

// NewCallback returns a C function, of the API's convention, that calls a Go
// function whose parameters and result are uintptr. It is never freed. Like Link
// and PrepareExit, it is for the tool, which stands in for a C program.
func NewCallback(function any) uintptr { return purego.NewCallback(function) }
