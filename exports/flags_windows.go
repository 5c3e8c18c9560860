package exports

// With MinGW's default code model, every access to a global goes through a pointer.

// #cgo amd64 CFLAGS: -mcmodel=small
import "C"
