package native

import "unsafe"

// At views the foreign memory at address as a T.
func At[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// SliceAt views the foreign memory at address as count values.
func SliceAt[T any](address uintptr, count int) []T { return unsafe.Slice(At[T](address), count) }

// BytesOf views values as bytes. It copies nothing.
func BytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// ValuesIn views aligned bytes as the whole values that they hold. It copies nothing.
func ValuesIn[T any](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(*(*T)(nil))))
}

// AddressOf is the address of memory that came from At, New or C.
func AddressOf[T any](pointer *T) uintptr { return uintptr(unsafe.Pointer(pointer)) }

// StringAt views the C string at address, up to limit bytes. It copies nothing.
func StringAt(address uintptr, limit int) string {
	length := 0
	for length < limit && *At[byte](address + uintptr(length)) != 0 {
		length++
	}
	return unsafe.String(At[byte](address), length)
}

// Peek reads the word at address, unless that would fault.
func Peek(address uintptr) (uintptr, bool) {
	if !Readable(address, WordSize) {
		return 0, false
	}
	return *At[uintptr](address), true
}

// Readable reports whether size bytes at address can be read.
func Readable(address, size uintptr) bool {
	last := address + size - 1
	if last < address {
		return false
	}
	for page := address &^ (SmallestPage - 1); ; page += SmallestPage {
		if !pageReadable(page) {
			return false
		}
		if last-page < SmallestPage {
			return true
		}
	}
}

// ReadableWords returns as many of the count words at address as can be read.
func ReadableWords(address uintptr, count int) []uintptr {
	for count > 0 && !Readable(address, uintptr(count)*WordSize) {
		lastPage := (address + uintptr(count)*WordSize - 1) &^ (SmallestPage - 1)
		if lastPage <= address {
			return nil
		}
		count = int((lastPage - address) / WordSize)
	}
	return SliceAt[uintptr](address, count)
}

// SmallestPage is the least size that a page has on any target.
const SmallestPage = 4096

// Block is zeroed memory that never moves, which C may use and keep. The library
// never frees one, so use a Scratch for memory that is needed at every call.
type Block struct {
	Address uintptr
	Size    int
}

// NewBlock allocates a Block. Without memory it panics, which the library turns
// into CL_OUT_OF_HOST_MEMORY.
func NewBlock(size int) Block { return Block{Address: allocate(max(size, 1)), Size: size} }

// NewString returns a Block that holds text as a C string.
func NewString(text string) Block {
	block := NewBlock(len(text) + 1)
	copy(block.Bytes(), text)
	return block
}

// Bytes views the Block.
func (b Block) Bytes() []byte { return SliceAt[byte](b.Address, b.Size) }

// Free releases the Block.
func (b Block) Free() { release(b.Address) }

// New allocates a zero T in a Block.
func New[T any]() *T { return &NewSlice[T](1)[0] }

// TryNew is New for a large, optional value: it returns nil if there is no memory. The value is never freed.
func TryNew[T any]() *T { return At[T](tryAllocate(int(unsafe.Sizeof(*(*T)(nil))))) }

// NewSlice allocates count zero values in a Block.
func NewSlice[T any](count int) []T {
	var value T
	return SliceAt[T](NewBlock(count*int(unsafe.Sizeof(value))).Address, count)
}

// Free releases what New allocated.
func Free[T any](pointer *T) { release(AddressOf(pointer)) }
