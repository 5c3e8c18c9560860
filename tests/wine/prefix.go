//go:build linux

package wine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// overrides keep Wine's own opencl.dll from replacing ours, and keep its installers and debugger from starting.
const overrides = "opencl=n;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d"

// prefixVersion must change whenever makePrefix does, so that older prefixes are rebuilt.
const prefixVersion = "3 "

// installation is the folder of the chosen Wine, or empty for the system's.
var installation = os.Getenv("CLMUX_TEST_WINE")

// wineTool returns the command for wine or wineserver.
func wineTool(name string) string {
	if installation == "" {
		return name
	}
	return filepath.Join(installation, "bin", name)
}

func folder() string {
	return filepath.Join(harness.Root(), "build", filepath.Base(cmp.Or(installation, "wine")))
}

func prefix() string { return filepath.Join(folder(), "prefix") }

func environment() map[string]string {
	return map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": folder(), "LC_ALL": "C.UTF-8",
		"WINEPREFIX": prefix(), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": overrides,
	}
}

// lock takes a file lock, which excludes other tests and other test processes until unlock is called.
func lock(t testing.TB, name string) (unlock func()) {
	require.NoError(t, os.MkdirAll(folder(), 0o755))
	file, err := os.OpenFile(filepath.Join(folder(), name+".lock"), os.O_CREATE|os.O_RDWR, 0o644)
	require.NoError(t, err)
	require.NoError(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return func() { require.NoError(t, file.Close()) }
}

// command gives the program no pipe, which Wine's services would inherit and hold open.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	for variable, value := range environment() {
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// commandLine returns the command that runs a program under Wine, without address randomisation if the system allows
// that. Debian's Wine has no preloader, so about one process in 4,000 otherwise has its heap at an address that
// Windows reserves, and fails to start.
func commandLine(args ...string) []string {
	if canFixAddresses() {
		return append([]string{"setarch", "-R", wineTool("wine")}, args...)
	}
	return append([]string{wineTool("wine")}, args...)
}

var canFixAddresses = sync.OnceValue(func() bool { return exec.Command("setarch", "-R", "true").Run() == nil })

func mustRun(t testing.TB, args ...string) {
	t.Helper()
	line := commandLine(args...)
	require.NoError(t, command(line[0], line[1:]...).Run(), "wine %s", strings.Join(args, " "))
}

var version = sync.OnceValues(func() ([]byte, error) { return command(wineTool("wine"), "--version").Output() })

// startServer makes the prefix if need be, and starts its server, which ends by itself when idle.
func startServer(t testing.TB) {
	t.Helper()
	harness.NeedTool(t, wineTool("wine"))
	defer lock(t, "prefix")()
	wanted, err := version()
	require.NoError(t, err)
	wanted = append([]byte(prefixVersion), wanted...)
	stamp := filepath.Join(prefix(), "made-by")
	made, _ := os.ReadFile(stamp)
	if string(made) != string(wanted) {
		makePrefix(t)
		require.NoError(t, os.WriteFile(stamp, wanted, 0o644))
	}
	if command(wineTool("wineserver"), "-p30").Run() == nil { // It fails if one is running.
		mustRun(t, "cmd", "/c", "exit")
	}
}

func makePrefix(t testing.TB) {
	t.Helper()
	_ = command(wineTool("wineserver"), "-k").Run()
	require.NoError(t, os.RemoveAll(prefix()))
	mustRun(t, "wineboot", "--init")
	mustRun(t, "reg", "add", `HKCU\Software\Wine`, "/v", "Version", "/d", "win10", "/f")
	require.NoError(t, command(wineTool("wineserver"), "-w").Run())
	for _, arch := range Arches {
		if _, err := os.Stat(filepath.Join(arch.systemFolder(), "kernel32.dll")); err != nil {
			harness.Missing(t, "Wine for "+string(arch))
		}
		require.NoError(t, os.RemoveAll(filepath.Join(arch.systemFolder(), "opencl.dll")))
		// Go programs need this library, which Wine 8 lacks. The DLL does not.
		target := filepath.Join(arch.systemFolder(), "bcryptprimitives.dll")
		if _, err := os.Stat(target); err != nil {
			content, err := os.ReadFile(arch.Toolchain(t).Shared(t, filepath.Join(harness.Root(), "tests/wine/testdata/bcryptprimitives.c")))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(target, content, 0o644))
		}
	}
}

func machineFolder() string { return filepath.Join(prefix(), "drive_c", "Program Files", "OpenCL") }

func (a Arch) systemFolder() string {
	return filepath.Join(prefix(), "drive_c", "windows", map[Arch]string{AMD64: "system32", I386: "syswow64", ARM64: "system32"}[a])
}
