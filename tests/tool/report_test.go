//go:build linux

package tool_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/release"
	"clmux/tests/harness"
)

func TestTheReportBeginsWithEveryVersion(t *testing.T) {
	const driverVersion = 0x102D
	s, driver := newScenario(t), healthy("gpu")
	driver.Version, driver.Devices[0].Version, driver.Devices[0].Info[driverVersion] = "3.0", "1.2", harness.Text("535.1")
	s.Register("gpu", s.link(s.driverAt("lib/libgpu.so.535.1", driver), "lib/libgpu.so.1"))
	s.link("libgpu.so.535.1.conf", "lib/libgpu.so.1.conf")
	s.Register("idle", s.driverAt("lib/libidle.so.7.7", absent))
	s.Register("same-library", s.Path("lib/libgpu.so.1"))
	s.Write("etc/os-release", "NAME=x\nPRETTY_NAME=\"Sample OS 9\"\n")
	kernel, err := os.ReadFile("/proc/sys/kernel/osrelease")
	require.NoError(t, err)
	libc := strings.TrimSpace(s.Exec("getconf", "GNU_LIBC_VERSION").OK().Stdout)
	facts := []string{release.Version, "Sample OS 9", strings.TrimSpace(string(kernel)), libc, "OpenCL 3.0 fake", "OpenCL 1.2 fake", "535.1", "libidle.so.7.7"}

	text, _, _ := strings.Cut(s.clmux("doctor").Silent().Stdout, "\n\n")
	data, _, _ := strings.Cut(s.clmux("doctor", "--json").Silent().Stdout, `"ok"`)
	assert.True(t, strings.HasPrefix(text, "clmux "+release.Version), text)
	assert.Regexp(t, `^\{\s*"about"`, data)
	assert.NotContains(t, text, "same-library")
	for _, fact := range facts {
		assert.Contains(t, strings.Join(strings.Fields(text), " "), fact)
		assert.Contains(t, data, fact)
	}
}

func TestDoctorShowsHowLongEachStageTakes(t *testing.T) {
	for stage, name := range map[string]string{harness.AtLoad: "open", harness.AtPlatforms: "platforms", harness.AtDevices: "devices"} {
		t.Run(name, func(t *testing.T) {
			s := withGoodDriver(t)
			s.AddDriver(faulty("slow", stage, harness.Sleep))
			r := s.report("doctor")
			assert.True(t, r.OK)
			assert.GreaterOrEqual(t, r.Drivers[1].Stages[name], 1000.0)
			assert.Regexp(t, name+`(ing)? \d{4,}\.\d ms`, strings.Join(strings.Fields(s.clmux("doctor").Stdout), " "))
			s.assertTriedAndFixed(r.findingOf("slow", "slow_start"), "good device")
		})
	}
}

func TestDoctorShowsWhatADriverPrintsUnderItsName(t *testing.T) {
	s := withGoodDriver(t)
	s.Register("chatty", s.conditionalDriver("lib/libchatty.so", "1", healthy("chatty"), absent, `-DSAYS="hello\033[2J"`))
	s.Register("idle", s.conditionalDriver("lib/libidle.so", "0", absent, absent, `-DSAYS="no kernel module"`))
	r := s.report("doctor")
	assert.Equal(t, [][]string{{"hello\x1b[2J"}, nil, {"no kernel module"}}, [][]string{r.Drivers[0].Output, r.Drivers[1].Output, r.Drivers[2].Output})
	assert.Regexp(t, `Driver chatty: ok\n(  .*\n)*  prints +\| hello\\x1b\[2J\n`, s.clmux("doctor").Silent().Stdout)
}
