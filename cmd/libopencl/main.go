//go:build guest

// Command libopencl is the library, which exports/guest builds with
// -buildmode=c-shared. The tag keeps go install from making an empty program of it.
package main

import _ "clmux/exports"

func main() {}
