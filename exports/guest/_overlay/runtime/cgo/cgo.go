// Package cgo takes the place of the whole stock package. It is the way from C
// into Go and back, on the caller's own stack.
package cgo

// #cgo CFLAGS: -Wall -Wextra -fvisibility=hidden
import "C"

import "internal/runtime/sys"

// Incomplete is cgo's type for a C type that has no definition.
type Incomplete struct{ _ sys.NotInHeap }
