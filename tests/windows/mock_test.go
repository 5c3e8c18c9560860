//go:build linux

// Package windows tests the DLLs under Wine. Run make windows first.
package windows

import (
	"cmp"
	"strconv"
	"testing"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// Integrity levels.
const (
	low      = 0x1000
	medium   = 0x2000
	uiAccess = 0x2010
	high     = 0x3000
)

// system describes the Windows machine that testdata/mock.c simulates.
type system struct {
	integrity  uint32   // medium by default
	devices    []device // numbered from 1
	preference string   // DXGI's order: a digit for each device; DXGI fails without it
	appPackage string   // the folder of the compatibility pack
	hotplug    bool     // a device arrives between counting and listing
	failing    bool     // every source gives an error
}

type device struct {
	inKernel, inTree bool
	parent           uint32 // the adapter of a software component
	monitor          bool   // a child of another class
	reboot           uint32 // needsRestart or stoppedForRestart
	driver           wine.Value
}

const (
	needsRestart = iota + 1
	stoppedForRestart
)

func flag(set bool) wine.Value { return wine.DWORD(map[bool]uint32{true: 1}[set]) }

// listOn lists the platforms on a mock system, with the debug output on.
func listOn(t *testing.T, s *wine.Scenario, mock system, args ...string) harness.Result {
	t.Helper()
	const settings = `Mock\0`
	s.Set(settings, "Integrity", wine.DWORD(cmp.Or(mock.integrity, medium)))
	s.Set(settings, "Hotplug", flag(mock.hotplug))
	s.Set(settings, "Failing", flag(mock.failing))
	for name, text := range map[string]string{"Preference": mock.preference, "Package": mock.appPackage} {
		if text != "" {
			s.Set(settings, name, wine.String(text))
		}
	}
	// Only the value for the process's own architecture may be read.
	own, other := "OpenCLDriverName", "OpenCLDriverNameWow"
	if s.Arch == wine.I386 {
		own, other = other, own
	}
	for i, d := range mock.devices {
		key := `Mock\` + strconv.Itoa(i+1)
		s.Set(key, "InKernel", flag(d.inKernel))
		s.Set(key, "InTree", flag(d.inTree))
		s.Set(key, "Monitor", flag(d.monitor))
		s.Set(key, "Parent", wine.DWORD(d.parent))
		s.Set(key, "Reboot", wine.DWORD(d.reboot))
		s.Set(key, other, wine.String(`C:\for the other architecture.dll`))
		if d.driver.Type != 0 {
			s.Set(key, own, d.driver)
		}
	}
	s.Env["CLMUX_DEBUG"] = "drivers"
	return s.Run(s.CC.Program(t, harness.FakeSource("list.c"), "testdata/mock.c"), args...).OK()
}

// driver writes a fake driver, and returns its Windows path.
func driver(s *wine.Scenario, name string) string {
	return wine.Path(s.Driver(harness.Driver{Name: name}).Path)
}

func platforms(result harness.Result) []string { return result.Lines("platform ") }

// skipped returns "REASON: DETAIL" for each entry that was left out.
func skipped(result harness.Result) []string {
	var reasons []string
	for _, decision := range result.Decisions() {
		if decision.Reason != "" {
			reasons = append(reasons, decision.Reason+": "+decision.Detail)
		}
	}
	return reasons
}
