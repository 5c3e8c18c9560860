//go:build linux

package tool_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// seen returns the listing in the format that tests/fake/list.c prints.
func (r report) seen() string {
	var lines, fallback string
	for _, p := range r.Platforms {
		lines += "platform " + p.Name + "\n"
		for _, device := range p.Devices {
			lines += "device " + device.Name + "\n"
		}
		if p.Default {
			fallback = "default " + p.Name + "\n"
		}
	}
	return lines + fallback
}

func TestListAgreesWithTheLibrary(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(harness.Driver{Name: "a-none", Devices: harness.NoDevices})
	s.AddDriver(harness.Driver{Name: "b-cpu", Devices: []harness.Device{{Type: harness.CPU, Extensions: "cl_khr_fp64"}}})
	s.AddDriver(harness.Driver{Name: "c-gpu", ICD: harness.ICD2, Devices: []harness.Device{{Name: "x"}, {Name: "y", Extensions: "cl_khr_fp64"}}})
	pinned := s.Driver(harness.Driver{Name: "pinned", Devices: []harness.Device{{Type: harness.CPU}}})
	for variable, value := range map[string]string{
		"UNRELATED": "", "CLMUX_SELECT": "b*,c*", "CLMUX_DISABLE": "C-GPU", "CLMUX_DEVICES": "ext:cl_khr_fp64",
		"OCL_ICD_FILENAMES": pinned.Path, "OCL_ICD_PLATFORM_SORT": "none", "OCL_ICD_DEFAULT_PLATFORM": "1",
	} {
		s.Env[variable] = value
		assert.Equal(t, s.List("devices").Stdout, s.report("list").seen(), variable)
		delete(s.Env, variable)
	}

	s.Env["LOCAL_RANK"] = "1"
	for _, setting := range []string{"select = a*, *", "select = *, c*", "devices = index:0,2", "devices = ext:cl_khr_fp64, rank:auto"} {
		s.Write(userFile, setting)
		listing := s.report("list")
		assert.True(t, listing.OK, setting)
		assert.Equal(t, s.List("devices").Stdout, listing.seen(), setting)
	}

	s.Write(userFile, "")
	for _, p := range s.report("list").Platforms {
		for _, device := range p.Devices {
			s.Env["CLMUX_DEVICES"] = fmt.Sprint("index:", device.Index)
			assert.Equal(t, []string{device.Name}, s.List("devices").Lines("device "))
			assert.Equal(t, device.Index, s.report("list").Platforms[0].Devices[0].Index)
		}
	}
}

func TestListAgreesOnRealDrivers(t *testing.T) {
	s := newScenario(t)
	s.AddReal(harness.RealDrivers...)
	listing := s.report("list")
	assert.True(t, listing.OK)
	assert.Len(t, listing.Platforms, len(harness.RealDrivers))
	assert.Equal(t, s.List("devices").Stdout, listing.seen())
}

func TestListText(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(harness.Driver{Name: "one", Version: "1.2", Devices: []harness.Device{{Name: "显卡", Extensions: "cl_khr_fp64"}, {Name: "longer", Type: harness.CPU}}})
	s.AddDriver(healthy("two"))
	s.Env["CLMUX_DISABLE"] = "two"
	assert.Equal(t, `Platform 0: one (OpenCL 1.2)
  driver one: /etc/OpenCL/vendors/one.icd -> /lib/libone.so
  device 0  gpu  显卡    OpenCL 1.2, fp64
  device 1  cpu  longer  OpenCL 1.2

Skipped
  two  disabled  two in CLMUX_DISABLE

Settings
  disable = two  from CLMUX_DISABLE
`, strings.ReplaceAll(s.clmux("list").Silent().Stdout, s.Root, ""))
}

func TestListWithNothing(t *testing.T) {
	result := newScenario(t).clmux("list", "--json")
	assert.False(t, decode(t, result).OK)
	assert.NotContains(t, result.Stdout, "null")
}

func TestListAppliesAProgramsSection(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(healthy("a"))
	s.AddDriver(healthy("b"))
	s.Write(userFile, "[blender]\ndevices = name:b*\n[cl*]\ndisable = *\n")
	assert.Equal(t, []string{"a", "b"}, s.report("list").platformNames())
	assert.Equal(t, []string{"b"}, s.report("list", "--program", "/usr/bin/blender").platformNames())
}

func TestListSurvivesBrokenDriversAndLayers(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(faulty("a", harness.AtLoad, harness.Crash))
	s.AddDriver(faulty("b", harness.AtPlatforms, harness.Hang))
	s.AddDriver(faulty("c", harness.AtDevices, harness.Exit))
	s.AddDriver(healthy("good"))
	s.addFaultWrapper("noisy")
	s.addFaultWrapper("quitter")
	s.AddLayer(harness.Layer{Name: "fine"})
	s.AddLayer(harness.Layer{Name: "rotten", At: map[string]harness.Action{harness.AtLoad: harness.Abort}})

	listing := s.report("list", "--timeout", hangLimit)
	assert.False(t, listing.OK)
	assert.Equal(t, []string{"good", "inner-noisy"}, listing.platformNames())
	var skipped []string
	for _, e := range listing.Skipped {
		skipped = append(skipped, e.Kind+" "+e.Name+" "+e.Reason+": "+e.Detail)
	}
	assert.Equal(t, []string{
		"driver a crashed: SIGSEGV while loading",
		"driver b timed out: no answer in 3s while listing platforms",
		"driver c exited: status 2 while listing devices",
		"driver quitter exited: status 0 while loading",
		"layer rotten crashed: SIGABRT while loading",
	}, skipped)
	require.Len(t, listing.Layers, 1)
	assert.Equal(t, "fine", listing.Layers[0].Name)
}

func TestListServesALayerThatCallsWhileStarting(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(healthy("first"))
	s.Env["OPENCL_LAYERS"] = harness.Native().Shared(t, "testdata/calling_layer.c")
	listing := s.report("list")
	require.Len(t, listing.Layers, 1)
	assert.Equal(t, "over first", listing.Layers[0].Title)
}

// helperPID waits for the process that the fault wrapper "forker" starts.
func helperPID(t *testing.T, library string) (pid int) {
	require.Eventually(t, func() bool {
		content, _ := os.ReadFile(library + ".pid")
		_, err := fmt.Sscanf(string(content), "%d\n", &pid)
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	return pid
}

func assertEnds(t *testing.T, pid int) {
	assert.Eventually(t, func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(status), ") Z ")
	}, time.Minute, 10*time.Millisecond)
}

func TestAHangingDriversOwnProcessesAreKilled(t *testing.T) {
	s := newScenario(t)
	library := s.addFaultWrapper("forker")
	assert.Equal(t, "timed out", s.report("list", "--timeout", hangLimit).Skipped[0].Reason)
	assertEnds(t, helperPID(t, library))
}

func TestStoppingTheToolKillsItsChildren(t *testing.T) {
	s := newScenario(t)
	library := s.addFaultWrapper("forker")
	command := exec.Command(toolPath(), "doctor", "--timeout", "1h")
	command.Env = []string{"CLMUX_SYSROOT=" + s.Root}
	require.NoError(t, command.Start())
	pid := helperPID(t, library)
	require.NoError(t, command.Process.Signal(syscall.SIGTERM))
	require.Error(t, command.Wait())
	assert.Equal(t, 130, command.ProcessState.ExitCode())
	assertEnds(t, pid)
}

// BenchmarkListAgainstClinfo runs the two in turn, on the drivers as Debian registers them.
func BenchmarkListAgainstClinfo(b *testing.B) {
	s := harness.NewSerial(b)
	s.AddReal(harness.PoCL, harness.Rusticl, harness.Clover)
	for _, name := range []string{"LD_LIBRARY_PATH", "RUSTICL_ENABLE", "LP_CL"} {
		delete(s.Env, name)
	}
	s.Env["OCL_ICD_VENDORS"] = s.Path(harness.SystemVendors)
	var took [2]time.Duration
	for range 30 * b.N {
		for i, command := range [][]string{{toolPath(), "list"}, {harness.NeedTool(b, "clinfo"), "-l"}} {
			began := time.Now()
			require.Contains(b, s.Exec(command...).OK().Stdout, harness.PoCL.Platform)
			took[i] += time.Since(began)
		}
	}
	b.ReportMetric(float64(took[0])/float64(took[1]), "list/clinfo")
}
