//go:build linux

package install_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/targets"
)

const (
	ours    = "clmux"
	debians = "OpenCL ICD Loader"
	libdir  = "/usr/lib/x86_64-linux-gnu"
)

// system is a throwaway Debian, with PoCL and Debian's own loader.
type system struct {
	*harness.Scenario
	t *testing.T
}

// bootstrap builds one from this machine's release and mirror.
func bootstrap(t *testing.T) string {
	harness.Slow(t)
	if os.Getuid() != 0 {
		harness.Missing(t, "root")
	}
	s := harness.NewSerial(t)
	root := s.Path("debian")
	source := strings.Fields(run(t, s.Root, "sh", "-ec", `. /etc/os-release
		apt-get indextargets --format '$(RELEASE) $(REPO_URI)' 'Origin: Debian' "Release: $VERSION_CODENAME"`))
	if len(source) == 0 {
		harness.Missing(t, "a Debian mirror in apt's lists")
	}
	run(t, s.Root, harness.NeedTool(t, "mmdebstrap"), "--variant=apt", "--skip=cleanup/apt/lists",
		"--include=clinfo,pocl-opencl-icd,g++,opencl-clhpp-headers,pkgconf,cmake,make,rpm", source[0], root, source[1])
	for _, file := range []string{distFile(t, deb), distFile(t, rpm), distFile(t, tarball), saxpySource(), squaresSource()} {
		s.Copy(file, "debian/root/"+filepath.Base(file))
	}
	require.NoError(t, os.CopyFS(root+"/root/project", os.DirFS("testdata/project")))
	return root
}

// copyOf gives a test a system of its own.
func copyOf(t *testing.T, root string) system {
	s := harness.NewSerial(t)
	s.Timeout = 10 * time.Minute
	s.Env = map[string]string{"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"}
	s.Env["HWLOC_SYNTHETIC"] = "node:1(memory=4GB) core:2 pu:1" // PoCL would read this from /sys.
	for _, name := range []string{"http_proxy", "https_proxy"} {
		s.Env[name] = os.Getenv(name)
	}
	s.Exec("cp", "-a", root, "root").OK()
	return system{s, t}
}

// try runs a script there. Its mounts and processes end with it.
func (s system) try(script string) harness.Result {
	s.t.Helper()
	return s.Exec("unshare", "--fork", "--pid", "--mount-proc", "--root", s.Path("root"), "--wd", "/root", "sh", "-ec", script)
}

func (s system) sh(script string) string {
	s.t.Helper()
	result := s.try(script).OK()
	return result.Stdout + result.Stderr
}

func (s system) requireLoader(want string) {
	s.t.Helper()
	assert.Contains(s.t, s.sh("clinfo -l"), harness.PoCL.Platform)
	require.Equal(s.t, want+"\n", s.sh(`clinfo --raw | sed -n 's/.*CL_ICDL_NAME  *//p'`))
}

func (s system) requireProgramsRun(flags string) {
	s.t.Helper()
	assert.Contains(s.t, s.sh("cc saxpy.c -o saxpy "+flags+"; ./saxpy"), saxpyWorked)
	assert.Contains(s.t, s.sh("g++ squares.cpp -o squares "+flags+"; ./squares"), squaresWorked)
}

// loaderFiles describes what an installation could disturb.
func (s system) loaderFiles() string {
	s.t.Helper()
	return s.sh(`dpkg-divert --list | sort; ldconfig -p | grep libOpenCL
		find /etc /usr \( -name 'libOpenCL*' -o -name OpenCL.pc -o -path '*clmux*' \) -printf '%p %l\n' -type f -exec cksum {} \; | sort`)
}

func (s system) has(name string) bool {
	s.t.Helper()
	return strings.HasSuffix(s.try("dpkg-query -W -f '${Status}' "+name).Stdout, " installed")
}

func TestOnADebianSystem(t *testing.T) {
	root := bootstrap(t)
	const installDeb = "apt-get -qy install ./" + deb

	t.Run("the deb goes in beside Debian's loader and out again", func(t *testing.T) {
		s := copyOf(t, root)
		s.sh("apt-get -qy install --no-install-recommends ocl-icd-opencl-dev; ldconfig")
		s.requireLoader(debians)
		before := s.loaderFiles()

		assert.NotContains(t, s.sh(installDeb), "NOT use")
		s.requireLoader(ours)
		s.requireProgramsRun("-lOpenCL")
		assert.Equal(t, "3.1\n", s.sh("pkg-config --modversion OpenCL"))
		assert.Contains(t, s.sh("clmux list"), harness.PoCL.Platform)
		assert.Contains(t, s.sh("LD_LIBRARY_PATH="+libdir+"/clmux-diverted clinfo"), debians)

		for _, upkeep := range []string{
			"apt-get -qy reinstall ocl-icd-libopencl1 ocl-icd-opencl-dev", "dpkg -i " + deb, "ldconfig", "apt-get -qy autoremove",
		} {
			s.sh(upkeep)
			s.requireLoader(ours)
		}

		s.sh("dpkg -r clmux")
		s.requireLoader(debians)
		assert.Equal(t, before, s.loaderFiles())
		s.sh("dpkg -P clmux")
		assert.Empty(t, s.sh("dpkg --verify ocl-icd-libopencl1 ocl-icd-opencl-dev; dpkg --audit"))
	})

	t.Run("the deb stands in for Debian's loader", func(t *testing.T) {
		s := copyOf(t, root)
		before := s.loaderFiles()
		s.sh(installDeb + "; apt-get -qy autoremove")
		require.True(t, s.has("ocl-icd-libopencl1"), "autoremove must leave the way back")
		s.sh("dpkg -P ocl-icd-libopencl1; apt-get check")
		s.requireLoader(ours)
		s.requireProgramsRun("$(pkg-config --cflags --libs OpenCL)")
		for _, mode := range []string{"CONFIG", "MODULE"} {
			assert.Contains(t, s.sh("cmake -S project -B "+mode+" -DSOURCE=/root/saxpy.c -DMODE="+mode+"; cd "+mode+"; make; ./saxpy"), saxpyWorked)
		}

		// Every relation that Debian's packages have to the loader, but for its own development package's.
		relations := s.sh(`apt-cache dumpavail | sed -n 's/^Depends: //p' | tr , '\n' | sed 's/^ //' |
			grep -E 'ocl-icd-libopencl1|libopencl1|libopencl-[0-9]' | grep -vF '(= ' | sort -u`)
		require.Contains(t, relations, "(>= 2.2.12)")
		for relation := range strings.Lines(relations) {
			assert.NotContains(t, s.sh("apt-get -s satisfy '"+strings.TrimSpace(relation)+"'"), "\nInst ", relation)
		}

		assert.NotZero(t, s.try("dpkg -r clmux").Code, "clinfo would be left with no loader")
		s.sh("apt-get -qy install ocl-icd-libopencl1 clmux-")
		s.requireLoader(debians)
		assert.Equal(t, before, s.loaderFiles())
	})

	t.Run("the development package brings Debian's loader back", func(t *testing.T) {
		s := copyOf(t, root)
		s.sh(installDeb + "; dpkg -P ocl-icd-libopencl1; apt-get -qy install --no-install-recommends ocl-icd-opencl-dev")
		s.requireLoader(ours)
		s.sh("apt-get -qy purge clmux")
		s.requireLoader(debians)
		s.requireProgramsRun("$(pkg-config --cflags --libs OpenCL)")
	})

	t.Run("a deb that fails to unpack changes nothing", func(t *testing.T) {
		s := copyOf(t, root)
		before := s.loaderFiles()
		s.sh(`mkdir -p rival/DEBIAN rival/usr/bin; touch rival/usr/bin/clmux
			printf 'Package: rival\nVersion: 1\nArchitecture: all\n' >rival/DEBIAN/control; dpkg-deb -b rival; dpkg -i rival.deb`)
		assert.Contains(t, s.try("dpkg -i "+deb).Stderr, "trying to overwrite")
		s.requireLoader(debians)
		s.sh("dpkg -P rival")
		assert.Equal(t, before, s.loaderFiles())
	})

	t.Run("the deb says when a toolkit's loader comes first", func(t *testing.T) {
		s := copyOf(t, root)
		s.sh("mkdir /opt/kit; cp " + libdir + "/libOpenCL.so.1.0.0 /opt/kit; echo /opt/kit >/etc/ld.so.conf.d/000_kit.conf")
		assert.Contains(t, s.sh(installDeb), "finds /opt/kit/libOpenCL.so.1.0.0 first")
		s.requireLoader(debians)
		s.sh("echo " + libdir + " >/etc/ld.so.conf.d/00-clmux.conf; ldconfig")
		s.requireLoader(ours)
	})

	t.Run("the rpm goes in beside another loader and out again", func(t *testing.T) {
		s := copyOf(t, root)
		before := s.loaderFiles()
		assert.Contains(t, s.try("rpm --force-debian -i "+rpm).Stderr, "GLIBC_", "this system's libc is not in rpm's database")
		const installRPM = "rpm --force-debian --nodeps -U --replacepkgs " + rpm
		assert.NotContains(t, s.sh(installRPM+"; "+installRPM+"; rpm -V --nodeps clmux"), "NOT use")
		s.requireLoader(ours)
		s.requireProgramsRun("$(pkg-config --cflags --libs OpenCL)")
		assert.Contains(t, s.sh("ldconfig -p"), "libOpenCL.so (libc6,x86-64) => /usr/lib64/clmux/")
		s.sh("rpm --force-debian -e clmux")
		s.requireLoader(debians)
		assert.Equal(t, before, s.loaderFiles())
	})

	t.Run("the tarball takes over from /usr/local", func(t *testing.T) {
		s := copyOf(t, root)
		before := s.loaderFiles()
		script := tarballName + "/install.sh"
		s.sh("tar -xf " + tarball)
		assert.Contains(t, s.try("PREFIX=/usr LIBDIR="+libdir+" "+script).Stderr, "in the way")
		assert.Contains(t, s.sh(script), "will use it")
		s.requireLoader(ours)
		s.requireProgramsRun("-lOpenCL")
		s.sh(script + " --uninstall")
		s.requireLoader(debians)
		assert.Equal(t, before, s.loaderFiles())
	})
}

func TestABuildFromNothingPacksTheSameBytes(t *testing.T) {
	s := newScenario(t)
	checkout := clone(t, s)
	run(t, checkout, "env", "GOCACHE="+s.Path("cache"), "TZ=Asia/Tokyo", "TMPDIR="+s.Mkdir("tmp"), "sh", "-c", "umask 077 && make dist")
	sums := read(t, filepath.Join(checkout, "dist/SHA256SUMS"))
	assert.Len(t, slices.Collect(strings.Lines(sums)), 3*len(targets.Where(t, targets.Packed))+1, "three files for each, and the zip")
	assert.Equal(t, read(t, distFile(t, "SHA256SUMS")), sums)
}
