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

// The lowest values here still let Go's runtime reach main. Below them it prints its own crash dump.
func TestALimitThatIsTooLowForTheToolIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		flag           string
		tooLow, enough []int
	}{
		{"-n", []int{4, 5, 6, 8, 10, 14}, []int{64}},
		{"-v", []int{1750 * mebibyte, 1900 * mebibyte, 2047 * mebibyte}, []int{2048 * mebibyte, 2200 * mebibyte, 2350 * mebibyte}},
		{"-d", []int{200 * mebibyte, 255 * mebibyte}, []int{256 * mebibyte, 285 * mebibyte}},
	} {
		t.Run(c.flag, func(t *testing.T) {
			s := withGoodDriver(t)
			for _, value := range c.tooLow {
				result := s.limited(fmt.Sprint(c.flag, " ", value), toolPath(), "doctor")
				assert.Equal(t, 1, result.Code, "%d: %s", value, result)
				assert.Regexp(t, `^clmux: .* is limited to .* \(ulimit `+c.flag+`\), and the tool needs .*\n$`, result.Stderr, value)
			}
			for _, value := range c.enough {
				result := s.limited(fmt.Sprint(c.flag, " ", value), toolPath(), "doctor").OK()
				assert.NotRegexp(t, crashDump, result.Stdout+result.Stderr, value)
			}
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
	for _, count := range []string{"8", "12", "15"} {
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
