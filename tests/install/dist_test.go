//go:build linux

package install_test

import (
	"archive/zip"
	"debug/buildinfo"
	"debug/pe"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/release"
	"clmux/tests/harness"
	"clmux/tests/targets"
)

// requireNotices requires the licence text of everything that Go says is in the binaries.
func requireNotices(t *testing.T, path string, binaries ...string) {
	t.Helper()
	notices := read(t, path)
	for _, binary := range binaries {
		info, err := buildinfo.ReadFile(binary)
		require.NoError(t, err)
		require.NotEmpty(t, info.Deps)
		names := []string{info.GoVersion}
		for _, module := range info.Deps {
			names = append(names, module.Path+" "+module.Version)
		}
		for _, name := range names {
			_, rest, found := strings.Cut(notices, " "+name+" ========\n")
			text, _, _ := strings.Cut(rest, "\n======== ")
			assert.True(t, found && strings.Contains(text, "Copyright"), "%s lacks %s", path, name)
		}
	}
}

func TestTheTarballWorksWhereItIsUnpacked(t *testing.T) {
	s := newScenario(t)
	s.Exec("tar", "-xf", distFile(t, tarball)).OK()
	prefix := s.Path(tarballName)
	requireCAndCppRun(t, s, prefix+"/lib")
	requirePkgConfigWorks(t, s, prefix+"/lib/pkgconfig", prefix+"/lib")
	requireCMakeWorks(t, s, prefix+"/lib", "-DMODE=CONFIG", "-DCMAKE_PREFIX_PATH="+prefix)
	requireNotices(t, prefix+"/share/doc/clmux/NOTICES", prefix+"/bin/clmux", prefix+"/lib/libOpenCL.so.1")
}

func TestTheTarballInstallsAndUninstalls(t *testing.T) {
	s := newScenario(t)
	s.Exec("tar", "-xf", distFile(t, tarball)).OK()
	s.Env["PREFIX"] = s.Path("a prefix")
	s.Exec(s.Path(tarballName, "install.sh")).Silent()
	requireCAndCppRun(t, s, s.Path("a prefix/lib"))
	s.Exec(s.Path(tarballName, "install.sh"), "--uninstall").Silent()
	assert.NoDirExists(t, s.Path("a prefix"))
}

func TestTheFilesOfTheDebWork(t *testing.T) {
	s := newScenario(t)
	s.Exec(harness.NeedTool(t, "dpkg-deb"), "--extract", distFile(t, deb), "root").OK()
	libdir := s.Path("root/usr/lib/x86_64-linux-gnu")
	requireCAndCppRun(t, s, libdir)
	requireNotices(t, s.Path("root/usr/share/doc/clmux/copyright"), s.Path("root/usr/bin/clmux"), libdir+"/libOpenCL.so.1")
}

func TestTheDebProvidesWhatDebiansLoaderDoes(t *testing.T) {
	s := newScenario(t)
	ours := s.Exec(harness.NeedTool(t, "dpkg-deb"), "--field", distFile(t, deb), "Provides").OK().Stdout
	theirs := s.Exec("dpkg-query", "--show", "--showformat=${Provides}", "ocl-icd-libopencl1:amd64").OK().Stdout
	// Other loaders conflict with libopencl1, and programs accept the real package's name in its place.
	want := strings.Split(strings.Replace(theirs, "libopencl1", "ocl-icd-libopencl1 (= 2.3.1)", 1), ", ")
	assert.Subset(t, strings.Split(strings.TrimSpace(ours), ", "), want)
}

func TestTheFilesOfTheRPMWork(t *testing.T) {
	harness.Slow(t)
	s := newScenario(t)
	s.Exec("sh", "-ec", `cd "$1"; "$2" "$3" | "$4" -id --quiet --no-absolute-filenames`, "sh",
		s.Mkdir("root"), harness.NeedTool(t, "rpm2cpio"), distFile(t, rpm), harness.NeedTool(t, "cpio")).OK()
	libdir := s.Path("root", strings.TrimSpace(read(t, s.Path("root/etc/ld.so.conf.d/00-clmux-amd64.conf"))))
	requireCAndCppRun(t, s, libdir)
	requireCMakeWorks(t, s, libdir, "-DMODE=CONFIG", "-DOpenCL_DIR="+s.Path("root/usr/lib64/cmake/OpenCL"))
	requireNotices(t, s.Path("root/usr/share/doc/clmux/NOTICES"), s.Path("root/usr/bin/clmux"), libdir+"/libOpenCL.so.1")
}

// rpm's own generator says what a distribution's build of the library would provide and require.
func TestEachRPMDeclaresWhatItsLibraryHas(t *testing.T) {
	harness.Slow(t)
	targets.Each(t, targets.Packed, func(t *testing.T, g targets.Target) {
		s := newScenario(t)
		library := g.Built(t, "tree/lib/libOpenCL.so.1.0.0")
		declared := func(option string) []string {
			file := distFile(t, strings.Replace(rpm, "x86_64", g.RPM, 1))
			return s.Exec(harness.NeedTool(t, "rpm"), "--dbpath", s.Path("db"), "-qp", option, file).OK().Lines("lib")
		}
		generated := func(option string) []string {
			names := s.Exec(harness.NeedFile(t, "/usr/lib/rpm/elfdeps"), option, library).OK().Lines("lib")
			slices.Sort(names)
			return slices.Compact(names)
		}
		assert.ElementsMatch(t, generated("--provides"), declared("--provides"))
		assert.Len(t, declared("--requires"), 1)
		assert.Subset(t, generated("--requires"), declared("--requires"))
	})
}

// dpkg says where each architecture's libraries belong.
func TestEachDebHasWorkingFilesInItsArchitecturesFolder(t *testing.T) {
	harness.Slow(t)
	targets.Each(t, targets.Packed, func(t *testing.T, g targets.Target) {
		s := newScenario(t)
		file := distFile(t, strings.Replace(deb, "amd64", g.Deb, 1))
		assert.Equal(t, g.Deb+"\n", s.Exec(harness.NeedTool(t, "dpkg-deb"), "--field", file, "Architecture").OK().Stdout)
		s.Exec("dpkg-deb", "--extract", file, "root").OK()
		folder := s.Exec(harness.NeedTool(t, "dpkg-architecture"), "--host-arch", g.Deb, "--query", "DEB_HOST_MULTIARCH").OK().Stdout
		libdir := s.Path("root/usr/lib", strings.TrimSpace(folder))

		toolchain := harness.Toolchain{CC: []string{g.CC}, Link: []string{"-Wl,--no-as-needed", g.Built(t, "libOpenCL.so.1")}}
		s.Register("only", toolchain.Driver(t, s.Path("libonly.so"), harness.Driver{Name: "only"}).Path)
		s.Env["LD_LIBRARY_PATH"], s.Env["CLMUX_TEST_LIBRARY"] = libdir, libdir+"/libOpenCL.so.1"
		list := toolchain.Program(t, harness.FakeSource("list.c"))
		assert.Equal(t, []string{"only"}, s.Exec(append(g.Launcher(t), list)...).Silent().Lines("platform "))
		toolchain.Link = []string{"-DBUILT_IN", libdir + "/libOpenCL.a"}
		list = toolchain.Program(t, harness.FakeSource("list.c"))
		assert.Equal(t, []string{"only"}, s.Exec(append(g.Launcher(t), list)...).Silent().Lines("platform "), "with the static library")
		assert.Contains(t, s.Exec(append(g.Launcher(t), s.Path("root/usr/bin/clmux"), "--version")...).Silent().Stdout, release.Version)
	})
}

// unzip returns the folder that the Windows zip unpacks to.
func unzip(t *testing.T, s *harness.Scenario) string {
	t.Helper()
	archive, err := zip.OpenReader(distFile(t, zipName+".zip"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, archive.Close()) })
	require.NoError(t, os.CopyFS(s.Root, archive))
	return s.Path(zipName)
}

// The PE format requires this. Wine does not, so running the file there would not show a gap.
func assertSectionsAreAdjacent(t *testing.T, path string) {
	t.Helper()
	const pageSize = 4096
	file, err := pe.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	next := uint32(pageSize)
	for _, section := range file.Sections {
		assert.Equal(t, next, section.VirtualAddress, "%s of %s", section.Name, path)
		next = section.VirtualAddress + (section.VirtualSize+pageSize-1)&^(pageSize-1)
	}
}

func TestTheZipHoldsEachWindowsTarget(t *testing.T) {
	root := unzip(t, newScenario(t))
	targets.Each(t, targets.Windows, func(t *testing.T, g targets.Target) {
		folder := filepath.Join(root, g.Name)
		for _, name := range []string{"OpenCL.lib", "libOpenCL.dll.a"} {
			assert.Equal(t, digest(t, g.Built(t, name)), digest(t, filepath.Join(folder, name)), name)
		}
		for _, name := range []string{"OpenCL.dll", "clmux.exe"} {
			info, err := buildinfo.ReadFile(filepath.Join(folder, name))
			require.NoError(t, err)
			assert.Contains(t, info.Settings, debug.BuildSetting{Key: "GOARCH", Value: g.GOARCH}, name)
			assertSectionsAreAdjacent(t, filepath.Join(folder, name))
		}
		requireNotices(t, root+"/NOTICES.txt", folder+"/OpenCL.dll", folder+"/clmux.exe")
	})
	assert.Contains(t, read(t, root+"/NOTICES.txt"), "mingw-w64 runtime")
}

func TestACloneInstallsAndWorksWithoutItsCheckout(t *testing.T) {
	s := newScenario(t)
	checkout := clone(t, s)
	run(t, checkout, "make")
	// As under sudo, there is no Go for this step.
	s.Exec("make", "-C", checkout, "install", "GO=false", "PREFIX="+s.Path("prefix")).OK()
	require.NoError(t, os.RemoveAll(checkout))
	requireCAndCppRun(t, s, s.Path("prefix/lib"))
}

func TestAnotherCheckoutPacksTheSameBytes(t *testing.T) {
	s := newScenario(t)
	checkout := clone(t, s)
	run(t, checkout, "make", "dist-amd64", "dist-windows")
	for _, name := range []string{tarball, deb, rpm, zipName + ".zip"} {
		assert.Equal(t, digest(t, distFile(t, name)), digest(t, filepath.Join(checkout, "dist", name)), "%s; is dist up to date?", name)
	}
}

func TestNoInstallKeepsNfpmFromBeingFetched(t *testing.T) {
	s := newScenario(t)
	result := runMake(t, s, "nfpm", "NO_INSTALL=1", "GO=false")
	assert.NotZero(t, result.Code)
	assert.Contains(t, result.Stderr, "NO_INSTALL is set")
}
