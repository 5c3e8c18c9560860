// Package cgo takes the place of the whole stock package. It is the way from C
// into Go and back, on the caller's own stack.
package cgo

// Calls avoid the PLT, for which mold writes no unwind record.

// #cgo CFLAGS: -Wall -Wextra -fvisibility=hidden -fno-plt
import "C"

import "internal/runtime/sys"

// Incomplete is cgo's type for a C type that has no definition.
type Incomplete struct{ _ sys.NotInHeap }
