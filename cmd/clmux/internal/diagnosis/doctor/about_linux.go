package doctor

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"clmux/internal/dynlib"
	"clmux/internal/native"
)

func systemName(root string) string {
	var kernel unix.Utsname
	_ = unix.Uname(&kernel) // It fails only for a bad address.
	name := "Linux " + unix.ByteSliceToString(kernel.Release[:])
	description, _ := os.ReadFile(root + "/etc/os-release")
	for line := range strings.Lines(string(description)) {
		if value, isName := strings.CutPrefix(line, "PRETTY_NAME="); isName {
			return strings.Trim(value, "\"'\n") + ", " + name
		}
	}
	return name
}

func libcName() string {
	const longest = 64
	if version := dynlib.GlobalSymbol("gnu_get_libc_version"); version != 0 {
		return "glibc " + native.StringAt(native.Call(version), longest)
	}
	return "musl" // musl has no function that returns its version.
}
