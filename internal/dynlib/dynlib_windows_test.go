package dynlib

import (
	"os"
	"path/filepath"
	"testing"

	"clmux/internal/native"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"
)

func TestPagesAreJudgedByTheirProtection(t *testing.T) {
	for protection, want := range map[uint32][2]bool{
		windows.PAGE_NOACCESS:                       {false, false},
		windows.PAGE_READWRITE | windows.PAGE_GUARD: {false, false},
		windows.PAGE_READONLY:                       {true, false},
		windows.PAGE_EXECUTE_READ:                   {true, true},
	} {
		page, err := windows.VirtualAlloc(0, native.SmallestPage, windows.MEM_RESERVE|windows.MEM_COMMIT, protection)
		require.NoError(t, err)
		assert.Equal(t, want, [2]bool{native.Readable(page, 1), native.Executable(page)}, "%#x", protection)
		require.NoError(t, windows.VirtualFree(page, native.SmallestPage, windows.MEM_DECOMMIT))
		assert.False(t, native.Readable(page, 1))
	}
}

func TestAModuleKnowsItsNameAndItsCode(t *testing.T) {
	library, err := Open("NTDLL")
	require.NoError(t, err)
	defer library.Close()
	module, function := library.Module(), library.Symbol("RtlGetVersion")
	require.NotNil(t, module)
	assert.Equal(t, "ntdll.dll", module.Name)
	assert.Equal(t, module, ModuleAt(function))
	assert.Nil(t, ModuleAt(0))
	for address, want := range map[uintptr]bool{function: true, module.Base: false} {
		base, isCode := BaseOf(address)
		assert.Equal(t, module.Base, base)
		assert.Equal(t, want, isCode)
	}
	assert.True(t, IsInLibrary(function, "NTDLL"))
	assert.False(t, IsInLibrary(function, "kernel32.dll"))
}

func TestABareNameIsSearchedForInTheHostsDLLFolder(t *testing.T) {
	// The current folder is the scenario's. It is searched only once SetDllDirectory names it.
	path, err := filepath.Abs("clmux-bare.dll")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	assert.Empty(t, Locate("clmux-bare"))
	require.NoError(t, windows.SetDllDirectory(filepath.Dir(path)))
	assert.Equal(t, path, Locate("clmux-bare"))
}

func TestOneCloseUnloadsALibrary(t *testing.T) {
	const name = "cabinet.dll"
	for _, spelling := range []string{name, Locate(name)} {
		library, err := Open(spelling)
		require.NoError(t, err)
		require.NotEmpty(t, loadedPath(name))
		library.Close()
		assert.Empty(t, loadedPath(name), spelling)
	}
}
