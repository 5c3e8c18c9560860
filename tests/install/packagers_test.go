//go:build linux

package install_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestAVendoredTreeInstallsWithNoNetwork(t *testing.T) {
	s := newScenario(t)
	source := clone(t, s)
	run(t, source, "go", "mod", "vendor")
	require.NoError(t, os.RemoveAll(source+"/.git"))
	offline := []string{"env", "GOPROXY=off", "GOTOOLCHAIN=local", "GOMODCACHE=" + s.Mkdir("modules")}

	run(t, source, append(offline, "make", "install", "PREFIX=/usr", "DESTDIR="+s.Path("stage"))...)
	requireCAndCppRun(t, s, s.Path("stage/usr/lib"))
	binaries := []string{s.Path("stage/usr/bin/clmux"), s.Path("stage/usr/lib/libOpenCL.so.1")}
	requireNotices(t, s.Path("stage/usr/share/doc/clmux/NOTICES"), binaries...)

	// A distribution's Go has no notice in GOROOT.
	distributionsGo := s.Write("go", "#!/bin/sh\n[ \"$*\" != 'env GOROOT' ] || exec echo '"+s.Mkdir("goroot")+"'\nexec go \"$@\"\n")
	require.NoError(t, os.Chmod(distributionsGo, 0o755))
	requireNotices(t, s.Write("NOTICES", run(t, source, append(offline, "GO="+distributionsGo, "packaging/notices")...)), binaries...)
}

func openELF(t *testing.T, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	return file
}

func TestTheLibraryBehavesUnderDistributionsFlags(t *testing.T) {
	harness.Slow(t)
	const fedora = "-flto=auto -fexceptions -g -grecord-gcc-switches -pipe -Wall -Werror=format-security -fstack-protector-strong " +
		"-fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fPIE"
	for name, setFlags := range map[string]string{
		"Debian": `eval "$(DEB_BUILD_MAINT_OPTIONS='hardening=+all optimize=+lto' dpkg-buildflags --export=sh)"`,
		"like Fedora, unoptimised": `export CFLAGS="-O0 -ffunction-sections -fdata-sections ` + fedora + `" CPPFLAGS="-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3" ` +
			`LDFLAGS="-flto=auto -Wl,-z,relro -Wl,--as-needed -Wl,-z,now -Wl,--build-id=sha1"`,
	} {
		t.Run(name, func(t *testing.T) {
			harness.NeedTool(t, "dpkg-buildflags")
			build := newScenario(t).Path("build")
			run(t, harness.Root(), "sh", "-ec", setFlags+`; make BUILD="$1" "$1/libOpenCL.so" "$1/clmux"`, "sh", build)
			imports, err := openELF(t, build+"/libOpenCL.so.1").ImportedSymbols()
			require.NoError(t, err)
			var names []string
			for _, symbol := range imports {
				names = append(names, symbol.Name)
			}
			assert.Contains(t, names, "__stack_chk_fail")
			run(t, harness.Root(), "env", "CLMUX_TEST_BUILD="+build, "go", "test", "-count=1", "./tests/abi", "./tests/host", "./tests/static")
		})
	}
}

func TestEverythingBuildsWithArchsGoFlagsAndMold(t *testing.T) {
	harness.Slow(t)
	harness.NeedTool(t, "ld.mold")
	harness.NeedTool(t, "x86_64-w64-mingw32-gcc")
	s := newScenario(t)
	build := s.Path("build")
	makeArch := []string{"env", "GOFLAGS=-buildmode=pie -trimpath -ldflags=-linkmode=external -mod=readonly -modcacherw", "make"}
	run(t, harness.Root(), append(makeArch, "BUILD="+build, "CC=gcc -fuse-ld=mold", "all", build+"/windows-amd64/OpenCL.dll", build+"/windows-amd64/clmux.exe")...)
	// Go's own linker cannot make this one position-independent.
	run(t, harness.Root(), append(makeArch, "BUILD="+build+"/386", "GOARCH=386", build+"/386/clmux")...)

	assert.Contains(t, run(t, build, "readelf", "--string-dump=.comment", "libOpenCL.so.1"), "mold")
	run(t, build, "386/clmux", "--version")
	run(t, harness.Root(), "env", "CLMUX_TEST_BUILD="+build, "go", "test", "-count=1", "./tests/abi", "./tests/static")
	// This one depends most on the linker. With tracing it runs the tool too.
	const hostTest = "TestSignalsBetweenInstructions"
	assert.Contains(t, run(t, harness.Root(), "env", "CLMUX_TEST_BUILD="+build, "go", "test", "-count=1", "-v", "-run", hostTest, "./tests/host"), "--- PASS: "+hostTest)
}

func TestEachVariableOfFlagsReachesTheCompiler(t *testing.T) {
	harness.Slow(t)
	// The shell reads them, as in any makefile.
	build := func(t *testing.T, prefix, file, linkFlags string) string {
		folder := newScenario(t).Path("build")
		library := filepath.Join(folder, file)
		run(t, harness.Root(), "make", "BUILD="+folder, library,
			prefix+"CPPFLAGS=-DFROM_CPPFLAGS -include '"+inProject("tests/install/testdata/marks.h")+"'",
			prefix+`CFLAGS=-DFROM_CFLAGS="two words"`,
			prefix+"LDFLAGS=-Wl,--defsym=ldflags_were_used=1 "+linkFlags)
		symbols := run(t, folder, "nm", library)
		for _, variable := range []string{"cppflags", "cflags", "ldflags"} {
			assert.Contains(t, symbols, " "+variable+"_were_used\n")
		}
		return library
	}
	t.Run("Linux", func(t *testing.T) {
		library := build(t, "", "libOpenCL.so.1", `-Wl,--enable-new-dtags,-rpath,'$$ORIGIN/two words'`)
		paths, err := openELF(t, library).DynString(elf.DT_RUNPATH)
		require.NoError(t, err)
		assert.Equal(t, []string{"$ORIGIN/two words"}, paths)
	})
	t.Run("Windows", func(t *testing.T) {
		harness.NeedTool(t, "x86_64-w64-mingw32-gcc")
		build(t, "WINDOWS_", "windows-amd64/OpenCL.dll", "")
	})
}

func TestGoInstallInstallsOnlyProgramsThatDoSomething(t *testing.T) {
	harness.Slow(t)
	s := newScenario(t)
	run(t, harness.Root(), "env", "GOBIN="+s.Mkdir("bin"), "go", "install", "./...")
	programs, err := os.ReadDir(s.Path("bin"))
	require.NoError(t, err)
	var names []string
	for _, program := range programs {
		names = append(names, program.Name())
		result := s.Exec(s.Path("bin", program.Name()), "-h")
		assert.Contains(t, result.Stdout+result.Stderr, "Usage", program.Name())
	}
	assert.Equal(t, []string{"buildlib", "clgen", "clmux"}, names)
}
