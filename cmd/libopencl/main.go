//go:build freestanding

// Command libopencl is the library, which cmd/buildlib builds with
// -buildmode=c-shared. The tag keeps go install from making an empty program of it.
package main

import _ "clmux/exports"

func main() {}
