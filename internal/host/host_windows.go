package host

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// Getenv reads the host's environment as it is now.
func Getenv(name string) (string, bool) { return windows.Getenv(name) }

// EachVariable visits the host's environment as it is now, and reports whether it could. The strings are valid only
// during each visit. It allocates nothing. Use it once during the first call, which looks up its Windows functions.
func EachVariable(visit func(name, value string)) bool {
	block, err := windows.GetEnvironmentStrings()
	if err != nil {
		return false
	}
	defer func() { _ = windows.FreeEnvironmentStrings(block) }()
	length := 0
	for *native.At[[2]uint16](native.AddressOf(block) + uintptr(2*length)) != [2]uint16{} {
		length++
	}
	var scratch native.Scratch
	defer scratch.Release()
	room, ok := scratch.Take(3 * length)
	if !ok {
		return false
	}
	text := appendUTF8(room.Bytes()[:0], unsafe.Slice(block, length))
	for rest := unsafe.String(unsafe.SliceData(text), len(text)); rest != ""; {
		var variable string
		variable, rest, _ = strings.Cut(rest, "\x00")
		// A name may begin with "=", as those of the drives' working folders do.
		if end := 1 + strings.IndexByte(variable[min(1, len(variable)):], '='); end > 0 {
			visit(variable[:end], variable[end+1:])
		}
	}
	return true
}

// appendUTF8 appends at most three bytes for each unit.
func appendUTF8(text []byte, units []uint16) []byte {
	for i := 0; i < len(units); i++ {
		r := rune(units[i])
		if i+1 < len(units) {
			if pair := utf16.DecodeRune(r, rune(units[i+1])); pair != utf8.RuneError {
				r = pair
				i++
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}

// Privileged reports whether the process runs above medium integrity. It returns true if the level cannot be read.
func Privileged() bool {
	const mediumIntegrity = 0x2000
	var token windows.Token
	if windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY, &token) != nil {
		return true
	}
	defer func() { _ = token.Close() }()
	// A label's SID has one subauthority, its level.
	label := native.New[struct {
		windows.Tokenmandatorylabel
		_ [68]byte
	}]()
	defer native.Free(label)
	var size uint32
	if windows.GetTokenInformation(token, windows.TokenIntegrityLevel, native.At[byte](native.AddressOf(label)), uint32(unsafe.Sizeof(*label)), &size) != nil {
		return true
	}
	return label.Label.Sid.SubAuthority(0) > mediumIntegrity
}

// ProgramPath returns the file of the running program.
func ProgramPath() string { return dynlib.Library(0).Path() }

// HasSanitizer is false, since on Windows no driver needs the program to bring one.
func HasSanitizer() bool { return false }
