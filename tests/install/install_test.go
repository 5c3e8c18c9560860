//go:build linux

package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestInstallPutsEachFileInItsPlaceAndUninstallLeavesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		args           []string
		prefix, libdir string
	}{
		"the defaults":      {nil, "usr/local", "usr/local/lib"},
		"a triplet":         {[]string{"PREFIX=/usr", "LIBDIR=/usr/lib/x86_64-linux-gnu"}, "usr", "usr/lib/x86_64-linux-gnu"},
		"a relative LIBDIR": {[]string{"PREFIX=/opt/cl/", "LIBDIR=lib64"}, "opt/cl", "opt/cl/lib64"},
		"awkward names":     {[]string{`PREFIX=/it's  "a" [*]&|\n`, "LIBDIR=/else where"}, `it's  "a" [*]&|\n`, "else where"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			stage := s.Mkdir("a stage")
			s.Mkdir("a stage/usr/local/bin")
			before := snapshot(t, stage)
			args := append([]string{"DESTDIR=" + stage, "LDCONFIG=false"}, c.args...)

			runMake(t, s, append(args, "install")...).Silent()
			files := snapshot(t, stage)
			assert.Equal(t, "-rwxr-xr-x "+digest(t, harness.LibraryPath(t)), files[c.libdir+"/libOpenCL.so.1.0.0"])
			assert.Equal(t, "-> libOpenCL.so.1.0.0", files[c.libdir+"/libOpenCL.so.1"])
			assert.Equal(t, "-> libOpenCL.so.1", files[c.libdir+"/libOpenCL.so"])
			assert.Equal(t, "-rwxr-xr-x "+digest(t, inProject("build/clmux")), files[c.prefix+"/bin/clmux"])
			for _, name := range []string{
				c.libdir + "/libOpenCL.a",
				c.libdir + "/pkgconfig/OpenCL.pc",
				c.libdir + "/pkgconfig/OpenCL-static.pc",
				c.libdir + "/cmake/OpenCL/OpenCLConfig.cmake",
				c.prefix + "/share/man/man1/clmux.1",
				c.prefix + "/share/man/man1/clmux-list.1",
				c.prefix + "/share/bash-completion/completions/clmux",
				c.prefix + "/share/zsh/site-functions/_clmux",
				c.prefix + "/share/fish/vendor_completions.d/clmux.fish",
				c.prefix + "/share/doc/clmux/NOTICES",
			} {
				assert.Regexp(t, "^-rw-r--r-- ", files[name], name)
			}
			assert.NotContains(t, read(t, filepath.Join(stage, c.libdir, "pkgconfig/OpenCL.pc")), s.Root)

			runMake(t, s, append(args, "install")...).Silent()
			assert.Equal(t, files, snapshot(t, stage), "installing again")

			runMake(t, s, append(args, "uninstall")...).Silent()
			assert.Equal(t, before, snapshot(t, stage))
		})
	}
}

func TestAStrictUmaskDoesNotHideTheFiles(t *testing.T) {
	s := newScenario(t)
	s.Exec("sh", "-c", `umask 077; PREFIX=$1 "$2"`, "sh", s.Path("prefix"), inProject("build/tree/install.sh")).OK()
	for name, description := range snapshot(t, s.Path("prefix")) {
		assert.Regexp(t, `^(-> |[-d]rw.r-.r-.)`, description, name)
	}
}

func TestAnUpgradeSparesRunningProgramsAndStillUninstalls(t *testing.T) {
	s := newScenario(t)
	s.Env["PREFIX"] = s.Path("prefix")
	s.Exec("cp", "-a", inProject("build/tree"), "old").OK()
	s.Write("old/lib/libOpenCL.so.1.0.0", "an older release")
	s.Write("old/share/man/man1/clmux-gone.1", "a page that the next release lacks")
	s.Exec("old/install.sh").OK()
	require.NoError(t, os.Link(s.Path("prefix/lib/libOpenCL.so.1.0.0"), s.Path("in use")))

	runMake(t, s, "install").Silent()
	assert.Equal(t, digest(t, harness.LibraryPath(t)), digest(t, s.Path("prefix/lib/libOpenCL.so")))
	assert.Equal(t, "an older release", read(t, s.Path("in use")))

	runMake(t, s, "uninstall").Silent()
	assert.NoDirExists(t, s.Path("prefix"))
}

func TestInstallRefusesToClobber(t *testing.T) {
	for _, name := range []string{
		"lib/libOpenCL.so", "lib/libOpenCL.so.1", "lib/libOpenCL.so.1.0.0", "lib/libOpenCL.so.1.2",
		"lib/pkgconfig/OpenCL.pc", "lib/cmake/OpenCL/OpenCLConfig.cmake",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			theirs := s.Write("prefix/"+name, "another loader's")
			before := snapshot(t, s.Path("prefix"))

			result := runMake(t, s, "install", "PREFIX="+s.Path("prefix"))
			assert.NotZero(t, result.Code)
			assert.Contains(t, result.Stderr, "  "+theirs+"\n")
			result = runMake(t, s, "uninstall", "PREFIX="+s.Path("prefix"))
			assert.NotZero(t, result.Code)
			assert.Contains(t, result.Stderr, "nothing was removed")
			assert.Equal(t, before, snapshot(t, s.Path("prefix")))
		})
	}
}

func TestALoaderThatWasInstalledOverOursIsKept(t *testing.T) {
	s := newScenario(t)
	s.Env["PREFIX"] = s.Path("prefix")
	runMake(t, s, "install").OK()
	theirs := s.Write("prefix/lib/libOpenCL.so.1.0.0", "another loader")

	assert.NotZero(t, runMake(t, s, "install").Code)
	assert.Contains(t, runMake(t, s, "uninstall").OK().Stderr, "kept "+theirs)
	assert.Equal(t, "another loader", read(t, s.Path("prefix/lib/libOpenCL.so")), "through both links")
	assert.Len(t, snapshot(t, s.Path("prefix")), 4)
}

func TestAFailedInstallCanBeUndone(t *testing.T) {
	s := newScenario(t)
	s.Env["PREFIX"] = s.Path("prefix")
	s.Write("prefix/bin", "a file where a folder belongs")
	before := snapshot(t, s.Path("prefix"))

	assert.NotZero(t, runMake(t, s, "install").Code)
	runMake(t, s, "uninstall").Silent()
	assert.Equal(t, before, snapshot(t, s.Path("prefix")))
}

func TestABadPrefixIsRefused(t *testing.T) {
	for prefix, reason := range map[string]string{"relative": "absolute path", "/two\nlines": "line break"} {
		t.Run(reason, func(t *testing.T) {
			s := newScenario(t)
			result := runMake(t, s, "install", "DESTDIR="+s.Path("stage")+"/", "PREFIX="+prefix)
			assert.NotZero(t, result.Code)
			assert.Contains(t, result.Stderr, reason)
			assert.NoDirExists(t, s.Path("stage"))
		})
	}
}

func TestInstallSaysWhetherProgramsWillUseIt(t *testing.T) {
	for name, c := range map[string]struct {
		searched []string
		says     string
		first    string
	}{
		"ours is first":              {[]string{"prefix/lib", "system"}, "from now on will use it", "prefix/lib"},
		"another is first":           {[]string{"system", "prefix/lib"}, "/system/libOpenCL.so.1 first", "system"},
		"ours is not searched":       {[]string{"system"}, "not in the dynamic linker's cache", "system"},
		"a 32-bit one does not hide": {[]string{"system32", "prefix/lib", "system"}, "from now on will use it", "prefix/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			// With -r, ldconfig stays in the scenario. This link makes a path mean the same inside and out.
			s.Mkdir(filepath.Dir(s.Root))
			require.NoError(t, os.Symlink("/", s.Path(s.Root)))
			ldconfig := []string{harness.NeedFile(t, "/sbin/ldconfig"), "-r", s.Root}
			s.Env["LDCONFIG"], s.Env["PREFIX"] = strings.Join(ldconfig, " "), s.Path("prefix")
			s.Copy(harness.NeedFile(t, "/usr/lib/x86_64-linux-gnu/libOpenCL.so.1"), "system/libOpenCL.so.1.0.0")
			i386 := harness.Toolchain{CC: []string{"i686-linux-gnu-gcc"}}
			s.Copy(i386.Shared(t, inProject("tests/tool/testdata/stub_loader.c"), "-Wl,-soname,libOpenCL.so.1,--no-as-needed"), "system32/libOpenCL.so.1.0.0")
			s.Write("etc/ld.so.conf", s.Root+"/"+strings.Join(c.searched, "\n"+s.Root+"/")+"\n")
			s.Exec(ldconfig...).OK()
			first := func() string {
				return s.Exec(append(ldconfig, "-p")...).OK().Lines("\tlibOpenCL.so.1 (libc6,x86-64) => ")[0]
			}

			assert.Contains(t, runMake(t, s, "install").Silent().Stdout, c.says)
			assert.Equal(t, s.Path(c.first, "libOpenCL.so.1"), first())
			runMake(t, s, "uninstall").Silent()
			assert.Equal(t, s.Path("system/libOpenCL.so.1"), first())
		})
	}
}

func TestTheInstalledLibraryFindsItsTool(t *testing.T) {
	for _, libdir := range []string{"lib", "lib64", "lib/x86_64-linux-gnu", "lib64/clmux"} {
		t.Run(libdir, func(t *testing.T) {
			s := newScenario(t)
			runMake(t, s, "install", "PREFIX="+s.Path("a prefix"), "LIBDIR="+libdir).OK()
			s.AddDriver(harness.Driver{Name: "good"})
			s.AddDriver(harness.Driver{Name: "crashing", At: map[string]harness.Action{harness.AtLoad: harness.Crash}})
			s.Env["CLMUX_PROBE"] = "1"
			s.Env["LD_LIBRARY_PATH"] = s.Path("a prefix", libdir)
			s.Env["CLMUX_TEST_LIBRARY"] = s.Path("a prefix", libdir, "libOpenCL.so.1")
			assert.Equal(t, []string{"good"}, s.Platforms())
		})
	}
}
