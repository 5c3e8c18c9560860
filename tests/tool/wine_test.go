//go:build linux

package tool_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// wineLimit allows for how slowly Wine starts processes.
const wineLimit = "1m"

func wineReport(t *testing.T, s *wine.Scenario, args ...string) report {
	result := s.Run(s.Arch.Built(t, "clmux.exe"), append(args, "--json")...)
	result.Stderr = "" // Wine itself may complain when a child is killed.
	return decode(t, result)
}

func TestToolOnWindows(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(faulty("a", harness.AtPlatforms, harness.Crash))
		s.AddDriver(faulty("b", harness.AtDevices, harness.Exit))
		s.AddDriver(sound("good"))
		s.AddDriver(harness.Driver{Name: "idle", Devices: []harness.Device{{Extensions: "cl_khr_fp64"}}})
		s.AddLayer(harness.Layer{Name: "spy", Quiet: true}, 1)
		s.Register(`C:\absent.dll`)

		listing := wineReport(t, s, "list", "--timeout", wineLimit)
		assert.Equal(t, []string{"good", "idle"}, listing.platformNames())
		assert.Len(t, listing.Layers, 1)

		r := wineReport(t, s, "doctor", "--timeout", wineLimit)
		assert.Subset(t, r.faults(), []string{"error missing_library", "error crashed", "error exited", "error kernel_wrong_result"})
		assert.Contains(t, r.finding("crashed").Message, "EXCEPTION_ACCESS_VIOLATION while listing platforms")
		assert.Contains(t, r.finding("exited").Message, "status 2 while listing devices")

		// The tool now lies beside the DLL.
		s.Env["CLMUX_PROBE"], s.Env["CLMUX_PROBE_TIMEOUT"] = "1", wineLimit
		assert.Equal(t, []string{"good", "idle"}, s.Platforms())

		list := s.CC.Program(t, harness.FakeSource("list.c"))
		r = wineReport(t, s, "check", wine.Path(s.Copy(list, wine.Programs+"/list.exe")))
		require.Len(t, r.Uses, 1)
		assert.True(t, r.OK)
		assert.Equal(t, "clmux", r.Uses[0].Loader)
	})
}

func TestAHangOnWindows(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(faulty("slow", harness.AtPlatforms, harness.Hang))
		assert.Equal(t, "no answer in 8s while listing platforms", wineReport(t, s, "list", "--timeout", "8s").Skipped[0].Detail)
	})
}

func TestRunOnWindows(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(sound("a"))
		s.AddDriver(sound("b"))
		// Wine does not hand the DLL folder down as Windows does, so its own loader would come first.
		own := filepath.Join(s.SystemFolder(), "opencl.dll")
		if os.Rename(own, own+".aside") == nil {
			defer func() { require.NoError(t, os.Rename(own+".aside", own)) }()
		}
		tool := s.Arch.Built(t, "clmux.exe")
		program := wine.Path(s.Copy(s.CC.Program(t, harness.FakeSource("list.c")), "elsewhere/list.exe"))
		assert.Equal(t, []string{"b"}, s.Run(tool, "run", "--select", "b", "--", program).OK().Lines("platform "))
		assert.Equal(t, 42, s.Run(tool, "run", "cmd", "/c", "exit 42").Code)
	})
}
