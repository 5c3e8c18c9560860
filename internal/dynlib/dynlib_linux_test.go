package dynlib

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"clmux/internal/native"
	"clmux/internal/skip"
)

func TestCodeIsDistinguishedFromData(t *testing.T) {
	generated, err := unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)

	for name, c := range map[string]struct {
		address              uintptr
		inModule, executable bool
	}{
		"a function":     {GlobalSymbol("getenv"), true, true},
		"a variable":     {GlobalSymbol("stdout"), true, false},
		"the heap":       {native.NewBlock(8).Address, false, false},
		"a number":       {42, false, false},
		"generated code": {native.AddressOf(&generated[0]), false, true},
	} {
		base, isCode := BaseOf(c.address)
		executable, known := Executable(c.address)
		assert.Equal(t, []bool{c.inModule, c.inModule && c.executable, c.executable, true}, []bool{base != 0, isCode, executable, known}, name)
	}
	assert.True(t, IsInLibrary(GlobalSymbol("getenv"), "/elsewhere/libc.so.6"))
	assert.False(t, IsInLibrary(GlobalSymbol("getenv"), "libm.so.6"))
}

func TestLoadErrorsNameWhatIsMissing(t *testing.T) {
	for message, want := range map[string]skip.Error{
		"libd.so: cannot open shared object file: No such file or directory":                  {Reason: skip.MissingLibrary, Missing: "libd.so"},
		"libx.so: cannot open shared object file: No such file or directory":                  {Reason: skip.MissingDependency, Missing: "libx.so"},
		"/l/libd.so: undefined symbol: f, version V1":                                         {Reason: skip.UndefinedSymbol, Missing: "f"},
		"/l/libc.so.6: version `GLIBC_9' not found (required by /l/libd.so)":                  {Reason: skip.MissingDependency, Missing: "/l/libc.so.6"},
		"libd.so: wrong ELF class: ELFCLASS32":                                                {Reason: skip.WrongArchitecture},
		"libx.so: wrong ELF class: ELFCLASS32":                                                {Reason: skip.MissingDependency, Missing: "libx.so"},
		"Error relocating /l/libd.so: f: symbol not found":                                    {Reason: skip.UndefinedSymbol, Missing: "f"},
		"Error loading shared library libx.so: No such file or directory (needed by libd.so)": {Reason: skip.MissingDependency, Missing: "libx.so"},
		"libd.so: cannot allocate memory in static TLS block":                                 {Reason: skip.LoadFailed},
	} {
		want.Detail = message
		assert.Equal(t, &want, classifyLoadError("libd.so", message))
	}
}
