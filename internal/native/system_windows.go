package native

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32      = windows.NewLazySystemDLL("kernel32.dll")
	peekNamedPipe = kernel32.NewProc("PeekNamedPipe")
)

// GlobalSymbol returns 0: on Windows every import names its library, so no
// other definition can take a name over.
func GlobalSymbol(string) uintptr { return 0 }

// Getenv reads the host's environment as it is now.
func Getenv(name string) (string, bool) { return windows.Getenv(name) }

// Privileged reports whether the process runs at high integrity or above, or cannot tell.
func Privileged() bool {
	const highIntegrity = 0x3000
	var token windows.Token
	if windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY, &token) != nil {
		return true
	}
	defer func() { _ = token.Close() }()
	// A label's SID has one subauthority, its level.
	label := New[struct {
		windows.Tokenmandatorylabel
		_ [68]byte
	}]()
	defer Free(label)
	var size uint32
	if windows.GetTokenInformation(token, windows.TokenIntegrityLevel, At[byte](AddressOf(label)), uint32(unsafe.Sizeof(*label)), &size) != nil {
		return true
	}
	return label.Label.Sid.SubAuthority(0) >= highIntegrity
}

// ProgramPath returns the file of the running program.
func ProgramPath() string { return modulePath(0) }

const (
	readablePages = windows.PAGE_READONLY | windows.PAGE_READWRITE | windows.PAGE_WRITECOPY |
		windows.PAGE_EXECUTE_READ | windows.PAGE_EXECUTE_READWRITE | windows.PAGE_EXECUTE_WRITECOPY
	executablePages = windows.PAGE_EXECUTE | windows.PAGE_EXECUTE_READ | windows.PAGE_EXECUTE_READWRITE | windows.PAGE_EXECUTE_WRITECOPY
)

// protection returns the PAGE_* flags of an address, or 0 if any access would fault.
func protection(address uintptr) uint32 {
	var region windows.MemoryBasicInformation
	err := windows.VirtualQuery(address, &region, unsafe.Sizeof(region))
	if err != nil || region.State != windows.MEM_COMMIT || region.Protect&windows.PAGE_GUARD != 0 {
		return 0
	}
	return region.Protect
}

func pageReadable(page uintptr) bool { return protection(page)&readablePages != 0 }

// protections remembers nothing: the system is quick to ask.
type protections struct{}

func (protections) executable(address uintptr) (executable, known bool) {
	return protection(address)&executablePages != 0, true
}
