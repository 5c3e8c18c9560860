//go:build linux

package windows

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestSourcesComeInOrderAndAdaptersByPreference(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.Env["OCL_ICD_FILENAMES"] = driver(s, "variable")
		s.AddDriver(harness.Driver{Name: "key"})
		s.Env["CLMUX_SYSROOT"] = wine.Path(s.Root)
		s.Write("Program Files/OpenCL/vendors/file.icd", driver(s, "file"))
		folder := map[wine.Arch]string{wine.AMD64: "x64", wine.I386: "x86", wine.ARM64: "arm64"}[s.Arch]
		s.CC.Driver(t, s.Path("pack", folder, "OpenCLOn12.dll"), harness.Driver{Name: "on12"})

		result := listOn(t, s, system{preference: "4261", appPackage: wine.Path(s.Path("pack")), hotplug: true, devices: []device{
			{inKernel: true, inTree: true, driver: wine.String(driver(s, "both"))},
			{inKernel: true, driver: wine.Strings(driver(s, "kernel 1"), driver(s, "kernel 2"))},
			{inKernel: true, driver: wine.String(driver(s, "unknown to DXGI"))},
			{inTree: true},
			{parent: 4, driver: wine.String(driver(s, "component"))},
			{inTree: true, driver: wine.Strings(driver(s, "tree"))},
			{parent: 6, driver: wine.String(driver(s, "component of an adapter with its own"))},
			{parent: 4, monitor: true, driver: wine.String(driver(s, "monitor"))},
		}})

		assert.Equal(t, []string{"variable", "component", "kernel 1", "kernel 2", "tree", "both", "unknown to DXGI", "on12", "key", "file"},
			platforms(result))
		assert.Empty(t, skipped(result))
	})
}

func TestOneAdapterDriverNeedsNoDXGI(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		path := driver(s, "only")
		result := listOn(t, s, system{preference: "21", devices: []device{
			{inKernel: true, inTree: true, driver: wine.String(path)},
			{inKernel: true, inTree: true, driver: wine.String(strings.ToUpper(path))},
		}})
		assert.Equal(t, []string{"only"}, platforms(result))
		assert.Empty(t, skipped(result))
		assert.NotContains(t, result.Stdout, "asked DXGI")
	})
}

func TestABadDeviceDoesNotAffectTheOthers(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		pending, unterminated := wine.String(driver(s, "pending")), wine.String(driver(s, "unended"))
		unterminated.Data = unterminated.Data[:len(unterminated.Data)-2]

		result := listOn(t, s, system{devices: []device{
			{inTree: true, reboot: needsRestart, driver: pending},
			{inTree: true, reboot: stoppedForRestart},
			{parent: 2, driver: pending},
			{inTree: true},
			{parent: 4, reboot: needsRestart, driver: pending},
			{inTree: true, inKernel: true, driver: wine.DWORD(1)},
			{inTree: true, driver: wine.String("")},
			{inTree: true, driver: wine.String(strings.Repeat("x", 40000))},
			{inTree: true, driver: wine.String(`relative\x.dll`)},
			{inTree: true, driver: unterminated},
			{inKernel: true, driver: wine.String(driver(s, "good"))},
		}})

		assert.Equal(t, []string{"good", "unended"}, platforms(result), "without DXGI, in the order found")
		assert.Contains(t, result.Stdout, "asked DXGI")
		assert.Equal(t, []string{
			`awaits a reboot: restart Windows to finish installing PCI\1`,
			`awaits a reboot: restart Windows to finish installing PCI\2`,
			`awaits a reboot: restart Windows to finish installing PCI\5`,
			"malformed: it is REG_DWORD, not REG_SZ or REG_MULTI_SZ",
			"empty: the value names no library",
			"too large: 80002 bytes is over 64 KiB",
			`malformed: relative\x.dll depends on the current folder; give its full path`,
		}, skipped(result))
	})
}

func TestFailingSourcesAreReportedAndSkipped(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.Driver{Name: "good"})
		result := listOn(t, s, system{failing: true})
		assert.Equal(t, []string{"good"}, platforms(result))
		for _, source := range []string{"D3DKMT", "cfgmgr32", "app package"} {
			assert.Equal(t, "unreadable", result.Decision(source).Reason, source)
		}
	})
}
