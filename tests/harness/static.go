package harness

import (
	"os"
	"path/filepath"
	"testing"
)

const archiveName = "libOpenCL.a"

// StaticLinker returns the linker that CLMUX_TEST_STATIC names, such as bfd. If there is one, Native links the static library.
func StaticLinker() string { return os.Getenv("CLMUX_TEST_STATIC") }

// ArchivePath returns the static library, as Built does.
func ArchivePath(t testing.TB) string {
	t.Helper()
	return Built(t, archiveName)
}

// Static is Native for the static library and a linker.
func Static(t testing.TB, linker string) Toolchain {
	t.Helper()
	ArchivePath(t)
	if linker != "bfd" {
		NeedTool(t, "ld."+linker)
	}
	return Toolchain{CC: Native().CC, Link: staticLink(linker)}
}

func staticLink(linker string) []string {
	return []string{"-DBUILT_IN", "-fuse-ld=" + linker, filepath.Join(BuildDir(), archiveName)}
}

// Plugin builds a shared library that has the static library in it, and exports the API. The arguments are as for Compile.
func (c Toolchain) Plugin(t testing.TB, args ...string) string {
	t.Helper()
	return c.Shared(t, append(append([]string{"-Wl,-u,clGetPlatformIDs", "-Wl,-z,text"}, args...), c.Link...)...)
}
