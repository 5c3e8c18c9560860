package files

import (
	"unicode/utf16"
	"unicode/utf8"

	"clmux/internal/winapi"

	"golang.org/x/sys/windows"
)

// PrepareWrites calls each Windows function that a later write needs, since x/sys takes a lock
// to look up a function at its first use. These calls fail, and write nothing.
func PrepareWrites() {
	var unused uint32
	_, _ = windows.GetStdHandle(windows.STD_ERROR_HANDLE)
	_ = windows.GetConsoleMode(0, &unused)
	_ = windows.WriteConsole(0, nil, 0, &unused, nil)
	_ = windows.WriteFile(0, nil, &unused, nil)
	winapi.PrepareOutputDebugString()
}

// WriteStderr writes to the process's standard error or, in a windowed program
// that has none, to the debugger.
func WriteStderr(text []byte) error {
	stderr, err := windows.GetStdHandle(windows.STD_ERROR_HANDLE)
	var mode uint32
	isAbsent := err != nil || stderr == 0
	if !isAbsent && windows.GetConsoleMode(stderr, &mode) != nil {
		return writeAll(stderr, text)
	}
	// A console would read bytes in its own code page.
	var buffer [1024]uint16
	for len(text) > 0 {
		units := buffer[:0]
		for len(text) > 0 && len(units) < len(buffer)-2 {
			r, size := utf8.DecodeRune(text)
			units, text = utf16.AppendRune(units, r), text[size:]
		}
		buffer[len(units)] = 0
		var written uint32
		if isAbsent {
			_ = winapi.OutputDebugString(&buffer[0])
		} else if err := windows.WriteConsole(stderr, &buffer[0], uint32(len(units)), &written, nil); err != nil {
			return err
		}
	}
	return nil
}

func writeAll(file windows.Handle, text []byte) error {
	for len(text) > 0 {
		var n uint32
		if err := windows.WriteFile(file, text, &n, nil); err != nil {
			return err
		}
		if n == 0 {
			return windows.ERROR_WRITE_FAULT
		}
		text = text[n:]
	}
	return nil
}

// Absolute returns a path that does not depend on the current folder.
func Absolute(path string) (string, error) { return windows.FullPath(path) }
