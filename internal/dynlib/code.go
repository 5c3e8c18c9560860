package dynlib

// Code is a range of addresses, and the file that is mapped there.
type Code struct {
	Start, End uintptr
	// Offset is the offset of Start in an ELF file, or from the base of a PE image.
	Offset uint64
	// Path is empty for generated code. On Windows it is an NT path, which begins with a device and not a drive
	// letter.
	Path string
}
