//go:build linux && conformance

package windows

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// fromSuite copies a file of the Khronos loader's tests, already built in $SUITE, into a folder of the scenario.
func fromSuite(t *testing.T, s *wine.Scenario, folder, name string) string {
	return s.Copy(harness.NeedFile(t, filepath.Join(folderFromVariable("SUITE", s.Arch), name)), folder+"/"+filepath.Base(name))
}

var address = regexp.MustCompile(`\b[0-9A-Fa-f]{8,16}\b`)

// runSuite runs the Khronos tests on the loader in a folder, and returns their log with the addresses masked. The
// suite prints PASSED even with no driver, so the program's log is compared with the driver's.
func runSuite(t *testing.T, s *wine.Scenario, folder string, layered bool) string {
	fromSuite(t, s, folder, "libIcdLog.dll")
	s.Dir = s.Path(folder)
	result := s.Run(fromSuite(t, s, folder, "icd_loader_test.exe")).Silent()
	assert.Contains(t, result.Stdout, "PASSED")
	assert.Equal(t, layered, strings.Contains(result.Stdout, "clCreateBuffer\n"), "the layer's output")
	asked, err := os.ReadFile(s.Path(folder, "icd_test_app_log.txt"))
	require.NoError(t, err)
	arrived, err := os.ReadFile(s.Path(folder, "icd_test_stub_log.txt"))
	require.NoError(t, err)
	assert.Equal(t, string(asked), string(arrived))
	return address.ReplaceAllString(string(arrived), "ADDRESS")
}

func TestKhronosSuiteLogsAreTheSameOnBothLoaders(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		fromSuite(t, s, "peer", "OpenCL.dll")
		for _, variant := range []string{"", "ICD2"} {
			for _, layered := range []bool{false, true} {
				s.Clear()
				s.Register(wine.Path(fromSuite(t, s, wine.Drivers, "libOpenCLDriverStub"+variant+".dll")))
				if layered {
					s.Set(wine.Layers, wine.Path(fromSuite(t, s, wine.Drivers, "test/layer/libPrintLayer.dll")), wine.DWORD(0))
				}
				s.Env["APP_PLATFORM"] = strings.TrimSuffix("ICD_LOADER_TEST_OPENCL_STUB_"+variant, "_")

				ours := runSuite(t, s, wine.Programs, layered)

				assert.Equal(t, runSuite(t, s, "peer", layered), ours)
				assert.Greater(t, strings.Count(ours, "\n"), 200)
				t.Logf("stub %q, layered %t: %d identical lines", variant, layered, strings.Count(ours, "\n"))
			}
		}
	})
}

func TestKhronosPluginLoadsAndUnloads(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		fromSuite(t, s, wine.Drivers, "libIcdLog.dll")
		s.Register(wine.Path(fromSuite(t, s, wine.Drivers, "libOpenCLDriverStubICD2.dll")))
		s.Env["PLUGIN"] = wine.Path(fromSuite(t, s, wine.Programs, "test/plugin_test/libCLPlugin.dll"))
		s.Run(fromSuite(t, s, wine.Programs, "test/plugin_test/cl_plugin_loader_test.exe")).Silent()
	})
}
