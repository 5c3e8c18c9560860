//go:build linux && conformance

// Package conformance runs the Khronos loader's tests, already built in $SUITE, on our library.
package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func inSuite(t *testing.T, name string) string {
	return harness.NeedFile(t, filepath.Join(os.Getenv("SUITE"), name))
}

// The suite prints PASSED even with no driver, so the test compares the program's log with the driver's.
func TestEveryCallReachesTheStub(t *testing.T) {
	for name, variant := range map[string]string{"ICD 1": "", "ICD 2": "ICD2"} {
		for _, layer := range []string{"", "with the print layer", "with legacy termination"} {
			t.Run(name+" "+layer, func(t *testing.T) {
				s := harness.New(t)
				s.Env["OCL_ICD_FILENAMES"] = inSuite(t, "libOpenCLDriverStub"+variant+".so")
				s.Env["APP_PLATFORM"] = strings.TrimSuffix("ICD_LOADER_TEST_OPENCL_STUB_"+variant, "_")
				s.Env["APP_LOG_FILE"], s.Env["APP_STUB_FILE"] = s.Path("app.log"), s.Path("stub.log")
				if layer != "" {
					s.Env["OPENCL_LAYERS"] = inSuite(t, "test/layer/libPrintLayer.so")
				}
				if layer == "with legacy termination" {
					s.Env["OCL_ICD_FORCE_LEGACY_TERMINATION"] = "1"
				}

				result := s.RunTool(inSuite(t, "icd_loader_test")).Silent()

				assert.Contains(t, result.Stdout, "PASSED")
				assert.Equal(t, layer != "", strings.Contains(result.Stdout, "clCreateBuffer\n"), "the layer's output")
				asked, err := os.ReadFile(s.Path("app.log"))
				require.NoError(t, err)
				arrived, err := os.ReadFile(s.Path("stub.log"))
				require.NoError(t, err)
				assert.Equal(t, string(asked), string(arrived))
				assert.Greater(t, strings.Count(string(arrived), "\n"), 200)
				t.Logf("%d identical lines", strings.Count(string(arrived), "\n"))
			})
		}
	}
}

func TestAPluginLoadsAndUnloads(t *testing.T) {
	s := harness.New(t)
	s.Env["OCL_ICD_FILENAMES"] = inSuite(t, "libOpenCLDriverStubICD2.so")
	s.Env["PLUGIN"] = inSuite(t, "test/plugin_test/libCLPlugin.so")
	s.RunTool(inSuite(t, "test/plugin_test/cl_plugin_loader_test")).Silent()
}
