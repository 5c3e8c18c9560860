// Package cgo replaces the whole standard package. It makes the calls from C
// into Go and from Go into C, on the caller's own stack.
package cgo

// Calls avoid the PLT, for which mold writes no unwind record.

// #cgo CFLAGS: -Wall -Wextra -fvisibility=hidden -fno-plt
import "C"

import "internal/runtime/sys"

// Incomplete is cgo's type for a C type that has no definition.
type Incomplete struct{ _ sys.NotInHeap }
