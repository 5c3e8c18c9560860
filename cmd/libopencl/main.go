//go:build freestanding

// Command libopencl is the library, which cmd/buildlib builds with
// -buildmode=c-shared. The build tag keeps go install from building it as an empty program.
package main

import _ "clmux/exports"

func main() {}
