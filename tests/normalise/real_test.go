//go:build linux

package normalise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

func runReal(t *testing.T, driver harness.RealDriver, name string) harness.Result {
	s := harness.New(t)
	s.AddReal(driver)
	return s.Run(harness.Program(t, "testdata/real.c"), name).OK()
}

func TestEveryRealDriverWaitsForEvents(t *testing.T) {
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Name, func(t *testing.T) { runReal(t, driver, "wait") })
	}
}

func TestNewerFunctionsReturnOnEveryRealDriver(t *testing.T) {
	const success, invalidValue, invalidOperation = "0", "-30", "-59"
	statuses := map[string]map[string]string{
		harness.PoCL.Name:     {"clCreateSubDevices": success, "clCloneKernel": success, "clGetKernelSuggestedLocalWorkSize": invalidOperation},
		harness.Rusticl.Name:  {"clCreateSubDevices": invalidValue, "clCloneKernel": success, "clGetKernelSuggestedLocalWorkSize": invalidOperation},
		harness.Clover.Name:   {"clCloneKernel": success, "clSetContextDestructorCallback": success, "clCreateSamplerWithProperties": success},
		harness.Oclgrind.Name: {"clCreateSamplerWithProperties": success, "clCreateImageWithProperties": success, "clCloneKernel": success},
	}
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Name, func(t *testing.T) {
			result := runReal(t, driver, "newer")
			for function, status := range statuses[driver.Name] {
				assert.Equal(t, []string{status}, result.Lines(function+": "), function)
			}
		})
	}
}

func TestRequestsThatWouldAbortPoCLAreRefused(t *testing.T) { runReal(t, harness.PoCL, "requests") }

func TestThreadsMayRaceForPoCLsDevices(t *testing.T) {
	for range 5 {
		runReal(t, harness.PoCL, "race")
	}
}

func TestEveryRealDeviceAnswersTheQueriesNewerThanIt(t *testing.T) {
	for _, c := range []struct {
		driver harness.RealDriver
		claims string
	}{{harness.PoCL, "3.0"}, {harness.Rusticl, "3.0"}, {harness.Clover, "1.1"}, {harness.Oclgrind, "1.2"}} {
		t.Run(c.driver.Name, func(t *testing.T) {
			s := harness.New(t)
			s.AddReal(c.driver)
			got := askAll(t, s)
			for _, query := range deviceQueries(t) {
				dependsOnDevice := query.Method == "" || strings.Contains(query.Name, "SPIRV") || len(query.Unless) > 0
				if query.Since > c.claims && !dependsOnDevice {
					assert.NotContains(t, got[query.Name], "refused", query.Name)
				}
			}
		})
	}
}
