//go:build !linux || !amd64

package recorder

func cycles() uint64 { return 0 }

func kernelCountsCycles() bool { return false }
