package exports

// Without the small model, every global is reached through a pointer.

// #cgo amd64 CFLAGS: -mcmodel=small
import "C"
