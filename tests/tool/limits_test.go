//go:build linux

package tool_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	mebibyte  = 1024 // in the units of ulimit
	crashDump = `goroutine |runtime[.:]|fatal error|SIGABRT`
)

func (s scenario) limited(limit string, command ...string) harness.Result {
	s.t.Helper()
	return s.Exec(append([]string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, command...)...)
}

// withGreedyDriver has one that needs 16 GiB of address space, as NVIDIA's does.
func withGreedyDriver(t *testing.T) scenario {
	s := newScenario(t)
	s.Register("gpu", s.conditionalDriver("lib/libgpu.so", "reserves(16)", healthy("gpu"), absent))
	return s
}

func TestDoctorNamesTheLimitThatIsTheCause(t *testing.T) {
	s, limit, program := withGreedyDriver(t), fmt.Sprint("-S -v ", 8192*mebibyte), listProgram(t)
	require.Empty(t, s.limited(limit, program, "devices").OK().Lines("device "))
	f := decode(t, s.limited(limit, toolPath(), "doctor", "--json")).finding("limit")
	assert.Equal(t, []string{"error", "gpu"}, []string{f.Severity, f.Subject})
	assert.Contains(t, f.Message, "address space is limited to 8192 MiB (ulimit -v)")
	assert.Contains(t, f.Tried, "gpu device")
	f.Command = "ulimit " + limit + "; " + f.Command + " && " + program
	assert.Equal(t, []string{"gpu device"}, s.applyFor(f, program))
}

func TestDoctorSeesALimitOnOpenFilesThatGoRaises(t *testing.T) {
	s, program := newScenario(t), listProgram(t)
	s.Register("gpu", s.conditionalDriver("lib/libgpu.so", "fcntl(2, F_DUPFD, 100) >= 0", healthy("gpu"), absent))
	require.Empty(t, s.limited("-S -n 64", program, "devices").OK().Lines("device "))
	f := decode(t, s.limited("-S -n 64", toolPath(), "doctor", "--json")).finding("limit")
	assert.Contains(t, f.Message, "limited to 64 (ulimit -n)")
	f.Command = "ulimit -S -n 64; " + f.Command + " && " + program
	assert.Equal(t, []string{"gpu device"}, s.applyFor(f, program))
}

func TestALimitIsNamedOnlyIfItMayBeTheCause(t *testing.T) {
	s, limit := withGreedyDriver(t), fmt.Sprint("-v ", 8192*mebibyte)
	for _, command := range []string{"doctor", "list"} {
		assert.Contains(t, decode(t, s.limited(limit, toolPath(), command, "--json")).finding("limit").Message, "ulimit -v", command)
		assert.True(t, decode(t, s.limited(fmt.Sprint("-v ", 65536*mebibyte), toolPath(), command, "--json")).OK, command)
	}
	assert.Contains(t, decode(t, s.limited(limit, toolPath(), "doctor", "--json")).finding("no_platforms").Fix, "First rule out the limit")
	s.Register("gpu", s.driverAt("lib/libidle.so", absent))
	assert.Equal(t, []string{"warning no_platforms", "error no_device"}, decode(t, s.limited("-S "+limit, toolPath(), "doctor", "--json")).faults())
}

func TestNoLimitGivesACrashDump(t *testing.T) {
	limits := map[string][]int{"-n": {4, 5, 6, 8, 10, 14}}
	// Under about 50 MiB the kernel cannot even map the tool.
	for size := 100; size < 2500; size += 150 {
		limits["-v"], limits["-d"] = append(limits["-v"], size*mebibyte), append(limits["-d"], size*mebibyte/10+50*mebibyte)
	}
	for flag, values := range limits {
		t.Run(flag, func(t *testing.T) {
			s, failures := withGoodDriver(t), 0
			for _, value := range values {
				result := s.limited(fmt.Sprint(flag, " ", value), toolPath(), "doctor")
				output := result.Stdout + result.Stderr
				assert.NotRegexp(t, crashDump, output, value)
				if result.Code != 0 {
					failures++
					assert.Equal(t, 1, result.Code, "%d: %s", value, result)
					assert.Regexp(t, `\(ulimit\s+`+flag, output, value)
				}
			}
			assert.Positive(t, failures)
		})
	}
}

func TestALimitOnThreadsGivesNoCrashDump(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the limit counts all of a user's threads, and only root can become a user who has none")
	}
	s := withGoodDriver(t)
	require.NoError(t, os.Chmod(s.Root, 0o755))
	tool := s.Copy(toolPath(), "bin/clmux")
	for _, count := range []string{"1", "2", "4", "6"} {
		result := s.Exec(harness.NeedTool(t, "prlimit"), "--nproc="+count, "setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", tool, "doctor")
		assert.Equal(t, 1, result.Code, "%s", result)
		assert.Contains(t, result.Stderr, "limited to "+count+" (ulimit -u)")
		assert.NotRegexp(t, crashDump, result.Stdout+result.Stderr)
	}
}

func TestProbingUnderALimitIsSilentAndLosesNoDriver(t *testing.T) {
	s := probing(t)
	for size := 200; size < 2500; size += 300 {
		assert.Equal(t, []string{"good"}, s.limited(fmt.Sprint("-v ", size*mebibyte), listProgram(t)).Silent().Lines("platform "), size)
	}
}
