//go:build linux

// Package inprocess loads fake drivers and layers into the test itself, for the unit
// tests of loader, icd and icd/translate. It imports none of them, and needs no built library.
//
//	fake := inprocess.Load(t, harness.Driver{Name: "old", Version: "1.1"})
//	driver, err := icd.Handshake(fake.Library, icd.Options{})
//	fake.On(cl.Flush, func(call *inprocess.Call) { call.Status = cl.OutOfResources })
//	...
//	assert.Equal(t, []cl.Slot{cl.Flush}, fake.Calls().Slots())
//
// Nothing is unloaded, so a driver's actions, such as harness.Crash, must not be used here.
package inprocess

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/registry"
	"clmux/registry/settings"
	"clmux/tests/harness"
)

// Driver writes a fake driver, and returns its registration as NAME.icd. It is not loaded.
func Driver(t testing.TB, d harness.Driver) registry.Entry {
	t.Helper()
	name := cmp.Or(d.File, d.Name)
	return entry(name+".icd", harness.Local().Driver(t, libraryPath(t, name), d))
}

// Layer writes a quiet fake layer, and returns its registration as NAME.lay. It is not loaded.
func Layer(t testing.TB, l harness.Layer) registry.Entry {
	t.Helper()
	l.Quiet = true
	return entry(l.Name+".lay", harness.Local().Layer(t, libraryPath(t, l.Name), l))
}

func libraryPath(t testing.TB, name string) string {
	return harness.NewBare(t).Path("lib" + name + ".so")
}

func entry(file string, fake harness.Fake) registry.Entry {
	return registry.Entry{Origin: file, File: file, Library: fake.Path}
}

// Settings returns what a process has with only these variables and no files. All must be valid.
func Settings(t testing.TB, variables map[string]string) settings.Settings {
	t.Helper()
	loaded := settings.Load(settings.Environment{LookupEnv: func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	}})
	require.Empty(t, loaded.Problems)
	return loaded
}

// Log returns a log of the topics, and a function that reads all that it holds.
func Log(t testing.TB, topics diag.Topics) (log *diag.Log, text func() string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	return diag.Open(topics, path), func() string {
		t.Helper()
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(content)
	}
}

// Copy returns the address of a copy of the values that C may be given, until the test ends.
func Copy[T any](t testing.TB, values ...T) uint64 {
	copied := native.NewSlice[T](len(values))
	copy(copied, values)
	t.Cleanup(func() { native.Free(&copied[0]) })
	return uint64(native.AddressOf(&copied[0]))
}

// Read returns a copy of count values at an address. Inlined with a constant count, it crashes Go 1.26's compiler.
//
//go:noinline
func Read[T any](address uint64, count int) []T {
	return append([]T{}, native.SliceAt[T](uintptr(address), count)...)
}
