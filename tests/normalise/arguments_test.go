//go:build linux

package normalise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func runArguments(t *testing.T, driver harness.Driver, name string) (harness.Result, harness.Fake) {
	s := harness.New(t)
	driver.Log = true
	fake := s.AddDriver(driver)
	return s.Run(harness.Program(t, "testdata/arguments.c"), name).Silent(), fake
}

func TestTranslatedArguments(t *testing.T) {
	withExtensions := func(d harness.Driver) harness.Driver {
		d.Functions = map[string]string{
			"clCreateCommandQueueWithPropertiesKHR": "clCreateCommandQueueWithProperties",
			"clCreateProgramWithILKHR":              "clCreateProgramWithIL",
			"clGetKernelSubGroupInfoKHR":            "clGetKernelSubGroupInfoKHR",
			"clGetKernelSuggestedLocalWorkSizeKHR":  "clGetKernelSuggestedLocalWorkSize",
		}
		d.Devices = []harness.Device{{Extensions: "cl_khr_il_program cl_khr_subgroups"}}
		return d
	}
	old, withExtensionSlot, secondTable, managed := ofVersion("fake", "1.1"), withExtensions(ofVersion("fake", "2.0")), withExtensions(ofVersion("fake", "1.2")), withExtensions(ofVersion("fake", "1.2"))
	delete(withExtensionSlot.Functions, "clGetKernelSubGroupInfoKHR")
	withExtensionSlot.Slots = nullSlots(cl.CreateCommandQueueWithProperties)
	secondTable.SecondTable, managed.ICD = true, harness.ICD2Bare
	for _, c := range []struct {
		name, which string
		driver      harness.Driver
	}{
		{"properties", "1.1", old},
		{"images", "1.1", old},
		{"old-calls", "3.1", harness.Driver{Name: "fake", Slots: nullSlots(oldCalls.slots...)}},
		{"no-extensions", "1.2", ofVersion("fake", "1.2")},
		{"extensions", "1.1", withExtensions(old)},
		{"extensions", "1.2", withExtensions(ofVersion("fake", "1.2"))},
		{"extensions", "the extension's slot", withExtensionSlot},
		{"extensions", "a second table", secondTable},
		{"extensions", "cl_khr_icd 2.0", managed},
	} {
		t.Run(c.name+"/"+c.which, func(t *testing.T) { runArguments(t, c.driver, c.name) })
	}
}

func TestPlatformCallsOnAnOldDriver(t *testing.T) {
	driver := ofVersion("fake", "1.0")
	driver.Functions = map[string]string{"clIdentify": ""}
	_, fake := runArguments(t, driver, "platform")
	assert.Contains(t, fake.Calls(), "clUnloadCompiler")
}

func TestOnlyASubDeviceNeedsTheDriversReferenceCount(t *testing.T) {
	driver := ofVersion("fake", "1.1")
	driver.Devices = []harness.Device{{}, {Info: info{0x4054: []byte(word(t, 0x1234))}}}
	t.Run("with fission", func(t *testing.T) {
		_, fake := runArguments(t, driver, "devices")
		assert.Subset(t, fake.Calls(), []string{"clRetainDeviceEXT", "clReleaseDeviceEXT"})
	})
	t.Run("with no way to count", func(t *testing.T) {
		driver := driver
		driver.Slots = nullSlots(cl.RetainDeviceEXT, cl.ReleaseDeviceEXT)
		result, _ := runArguments(t, driver, "devices")
		assert.Equal(t, []string{"0", "-59", "-33"}, result.Lines("status "))
	})
}

func TestListingPlatformsAsksForNoExtensionFunction(t *testing.T) {
	s := harness.New(t)
	driver := ofVersion("fake", "1.2")
	driver.Log = true
	fake := s.AddDriver(driver)
	assert.Equal(t, []string{"fake"}, s.Platforms())
	assert.NotContains(t, fake.Calls(), "clGetExtensionFunctionAddressForPlatform")
}

func underLoad(t *testing.T, name string) harness.Result {
	s := harness.New(t)
	const preferredWidthInt = 0x1008
	driver := ofVersion("counter", "1.0")
	driver.Behaviour, driver.Slots = "testdata/counter.c", nullSlots(cl.EnqueueTask)
	driver.Functions = map[string]string{"clCreateProgramWithILKHR": "clCreateProgramWithIL"}
	driver.Devices = []harness.Device{{
		Extensions: strings.Repeat("cl_a_list_too_long_for_one_call ", 16),
		Info:       info{preferredWidthInt: harness.Uint(1)},
	}}
	s.AddDriver(driver)
	return s.Run(harness.Program(t, "testdata/load.c"), name).Silent()
}

func TestSixteenThreadsKeepTheirSignalState(t *testing.T)  { underLoad(t, "threads") }
func TestAChildForkedAmidCallsIsServed(t *testing.T)       { underLoad(t, "forks") }
func TestAFillOfAnySizeTakesBoundedMemory(t *testing.T)    { underLoad(t, "huge-fill") }
func TestAFailurePartWayLeavesNoObjectBehind(t *testing.T) { underLoad(t, "failures") }

func TestAMillionCallsDoNotGrowMemory(t *testing.T) {
	assert.Less(t, underLoad(t, "million").Figure("grew"), 400)
}
