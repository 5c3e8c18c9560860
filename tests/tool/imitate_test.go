//go:build linux

package tool_test

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/description"
	"clmux/tests/harness"
)

const twoDevices = `{ "devices": [{ "online": [{ "CL_DEVICE_NAME": "first" }, { "CL_DEVICE_NAME": "second #2" }] }] }`

// imitate returns what the library would get for a device.
func (s scenario) imitate(device string) (description.Description, error) {
	s.t.Helper()
	result := s.clmux(description.Command, "--", device)
	assert.Empty(s.t, result.Stderr)
	return description.Decode(result.Stdout)
}

func TestImitateGivesADescriptionOrAReason(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
	s.Write("-two.json", twoDevices)
	for device, label := range map[string]string{"1.2": "OpenCL 1.2 minimum", "-two.json#1": "second #2"} {
		d, err := s.imitate(device)
		require.NoError(t, err)
		assert.Equal(t, label, d.Label)
	}

	require.NoError(t, syscall.Mkfifo(s.Path("pipe"), 0o600))
	require.NoError(t, os.Truncate(s.Write("large", ""), 1<<30))
	for device, reason := range map[string]string{
		"2.0": "^2.0 is neither a file nor a built-in name .1.1, 1.2, ", "pipe": "^pipe: not a regular file", "/dev/zero": "^/dev/zero: not a regular file",
		".": "it is a folder", "large": "^large: .* is over 4096 KiB$", "-two.json": "^-two.json: it holds 2 devices.*: #0 first; #1 second #2$",
	} {
		_, err := s.imitate(device)
		require.Error(t, err)
		assert.Regexp(t, reason, err.Error())
	}
}

func TestRunChecksTheDeviceAndMakesItsPathAbsolute(t *testing.T) {
	s := newScenario(t)
	const name = `a\b #1.json`
	path := s.Write(name, twoDevices)
	for _, command := range []string{"run", "trace"} {
		for device, want := range map[string]string{"1.2-embedded": "1.2-embedded", "off": "off", name + "#d #2": path + "#d #2"} {
			assert.Equal(t, want+"\n", s.clmux(command, "--as", device, "printenv", "CLMUX_AS").OK().Stdout)
		}
	}
	refusal := func(args ...string) string {
		result := s.clmux(append(args, "echo", "started")...)
		assert.Equal(t, 2, result.Code)
		assert.Empty(t, result.Stdout)
		return result.Stderr
	}
	assert.Contains(t, refusal("trace", "--as", name), "clmux: --as: "+name+": it holds 2 devices")

	s.Write(userFile, "[echo]\nas = absent.json\n")
	assert.Contains(t, refusal("run"), "clmux.conf:2: absent.json is neither")
	s.clmux("run", "true").Silent()

	s.Env["CLMUX_AS"] = "2.0"
	assert.Contains(t, refusal("run"), "clmux: CLMUX_AS: 2.0 is neither")
	s.clmux("run", "--as", "1.1", "true").Silent()
	s.Env["CLMUX_AS"] = name + "#0"
	assert.Equal(t, path+"#0\n", s.clmux("run", "printenv", "CLMUX_AS").Silent().Stdout)
}

func TestSetChecksTheDevice(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(healthy("good"))
	path := s.Write(`a\b #1.json`, twoDevices)
	s.clmux("set", "as", `a\b #1.json#second #2`).Silent()
	assert.Equal(t, `as = "`+path+`#second #2"`+"\n", s.read(userFile))
	assert.Contains(t, s.report("list").finding("imitated").Message, "as second #2.")

	assert.Equal(t, 2, s.clmux("set", "as", path).Code)
	s.clmux("set", "as", "3.0").Silent()
	assert.Equal(t, "as = 3.0\n", s.read(userFile))
}

func TestListAndDoctorShowTheRealDevicesAndSaySo(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(healthy("good"))
	s.Env["CLMUX_AS"], s.Env["CLMUX_SYNC"] = "1.2", "1"
	for _, command := range []string{"list", "doctor"} {
		r := s.report(command)
		assert.Empty(t, r.faults())
		assert.Contains(t, r.finding("imitated").Message, "OpenCL 1.2 minimum")
		assert.Regexp(t, `(?s)good device.*Settings\n  as[ =]+1\.2.*\n  sync[ =]+1`, s.clmux(command).Stdout)
	}
	s.Env["CLMUX_AS"] = "absent.json"
	assert.False(t, s.report("list").OK)
	assert.Contains(t, s.report("doctor").finding("bad_setting").Message, "CLMUX_AS: absent.json is neither")
}

func TestCompletionOffersBuiltInDevicesOrElseFiles(t *testing.T) {
	s := newScenario(t)
	assert.Equal(t, "1.2\n1.2-embedded\n:0\n", s.clmux("__complete", "run", "--as", "1.2").Stdout)
	assert.Equal(t, "3.0\n3.0-embedded\n:0\n", s.clmux("__complete", "set", "as", "3").Stdout)
	assert.Equal(t, ":0\n", s.clmux("__complete", "trace", "--as", "cust").Stdout)
}

func TestDescribeGoesOnPastADriverThatCrashes(t *testing.T) {
	const localMemorySize, svmCapabilities = 0x1023, 0x1053
	s := newScenario(t)
	s.AddDriver(harness.Driver{Name: "idle", Devices: harness.NoDevices})
	s.AddDriver(harness.Driver{Name: "old", Version: "1.2", Devices: []harness.Device{
		{Name: "a", Type: harness.CPU},
		{Name: "b \"\x1b", Info: map[uint32][]byte{localMemorySize: harness.Ulong(1 << 40), svmCapabilities: harness.Ulong(1)}},
	}})
	whole := s.clmux("describe").Silent().Stdout
	assert.Contains(t, whole, `"CL_DEVICE_LOCAL_MEM_SIZE": 1099511627776`)
	assert.NotContains(t, whole, "SVM", "OpenCL 1.2 has no such query")
	assert.NotContains(t, whole, "\x1b")
	second, err := s.imitate(s.Write("whole.json", whole) + "#1")
	require.NoError(t, err)
	assert.Equal(t, "b \"\x1b", second.Label)

	for _, args := range [][]string{{"--devices", "type:gpu"}, {"whole.json#1"}} {
		alone, err := s.imitate(s.Write("one.json", s.clmux(append([]string{"describe"}, args...)...).Silent().Stdout))
		require.NoError(t, err)
		assert.Equal(t, second, alone)
	}

	s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
	result := s.clmux("describe")
	assert.Equal(t, whole, result.Stdout)
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "clmux: skipped the driver bad: crashed: SIGSEGV while loading")
}

func TestDescribeAgreesWithClinfoOnRealDrivers(t *testing.T) {
	agree := func(t *testing.T, driver harness.RealDriver) {
		s := newScenario(t)
		s.AddReal(driver)
		theirs, err := s.imitate(s.Write("clinfo.json", s.clmux("run", harness.NeedTool(t, "clinfo"), "--json").OK().Stdout))
		require.NoError(t, err)
		ours, err := s.imitate(s.Write("describe.json", s.clmux("describe").Silent().Stdout))
		require.NoError(t, err)
		assert.Greater(t, len(theirs.Answers), 60)
		if last := len(ours.Answers) - 1; ours.Answers[last].Name == "CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES" {
			ours.Answers = ours.Answers[:last] // clinfo does not ask it.
		}
		if driver.Name == harness.Clover.Name || driver.Name == harness.Oclgrind.Name { // Before OpenCL 3.0 only a kernel has this, and describe builds none.
			theirs.Answers = slices.DeleteFunc(theirs.Answers, func(a description.Answer) bool { return a.Query == cl.DeviceWorkGroupSizeMultiple })
		}
		assert.Equal(t, theirs, ours)
	}
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Name, func(t *testing.T) { agree(t, driver) })
	}
	for _, driver := range []harness.RealDriver{harness.CondaPoCL, harness.IntelCPU} {
		t.Run(driver.Name, func(t *testing.T) {
			harness.Slow(t)
			agree(t, driver)
		})
	}
}
