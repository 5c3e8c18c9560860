// Command libopencl is the library, built with -buildmode=c-shared by the Makefile.
package main

import _ "clmux/exports"

func main() {}
