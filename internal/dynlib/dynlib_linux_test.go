package dynlib

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"clmux/internal/native"
	"clmux/internal/skip"
)

func TestCodeIsToldFromData(t *testing.T) {
	generated, err := unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)

	var addresses AddressMap
	assert.True(t, addresses.IsCode(GlobalSymbol("getenv")))
	assert.Empty(t, addresses.pageProtections.seen, "a module's code needs no /proc")
	assert.False(t, addresses.IsCode(GlobalSymbol("environ")))
	assert.Empty(t, addresses.pageProtections.seen, "nor does its data")
	assert.False(t, addresses.IsCode(native.NewBlock(8).Address))
	assert.False(t, addresses.IsCode(42))
	assert.True(t, addresses.IsCode(native.AddressOf(&generated[0])))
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
