//go:build linux

package normalise

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

type slots = map[string]harness.Slot

// lostSlots sweeps a fake driver without translation, and returns the functions that do not reach the driver.
func lostSlots(t *testing.T, driver harness.Driver) (lost []cl.Slot) {
	s := harness.New(t)
	s.Env["CLMUX_TRANSLATE"] = "0"
	driver.File = "driver"
	s.AddDriver(driver)
	outcomes := s.Sweep("warm")[driver.Name]
	for _, f := range harness.Native().Swept() {
		alias, isAlias := driver.Slots[f.Name]
		switch outcome := outcomes[f.Name]; {
		case outcome == unsupported(f):
			lost = append(lost, cl.Slot(f.Slot))
		case !isAlias || outcome != "diverted to "+string(alias):
			assert.Equal(t, harness.Intact, outcome, f.Name)
		}
	}
	return lost
}

func TestWhereATableEnds(t *testing.T) {
	const first = cl.CreatePipe
	stub := harness.AliasOf("clCompileProgram")
	rest, last := slotsFrom(first, cl.SlotCount), []cl.Slot{cl.GetKernelSuggestedLocalWorkSize}
	for name, c := range map[string]struct {
		version string
		slots   slots
		lost    []cl.Slot
	}{
		"not at its claim, as the Khronos stub":        {"1.2", nil, nil},
		"not at a NULL":                                {"1.2", slots{first.String(): harness.Null}, []cl.Slot{first}},
		"at data":                                      {"1.2", slots{first.String(): harness.Data}, rest},
		"at a number":                                  {"1.2", slots{first.String(): harness.Junk}, rest},
		"not at a stub that two functions share":       {"1.2", slots{"clSVMAlloc": harness.AliasOf("clCreatePipe")}, []cl.Slot{cl.SVMAlloc}},
		"not at a stub that a claimed function shares": {"1.2", slots{first.String(): harness.AliasOf("clGetKernelArgInfo")}, []cl.Slot{first}},
		"not at a stub that fills every gap": {"1.2", slots{
			"clGetKernelArgInfo": stub, "clLinkProgram": stub, first.String(): stub, "clCloneKernel": stub,
		}, []cl.Slot{first, cl.CloneKernel}},
		"at a second table": {"1.2", slots{first.String(): harness.AliasOf("clGetPlatformInfo")}, rest},
		"not at a core function that repeats its extension": {"1.0", slots{
			"clRetainDevice": harness.AliasOf("clRetainDeviceEXT"), "clCreateSubDevices": harness.AliasOf("clCreateSubDevicesEXT"),
			"clGetKernelSubGroupInfo": harness.AliasOf("clGetKernelSubGroupInfoKHR"),
		}, nil},
		"not at a repeat of one signature":           {"1.1", slots{"clEnqueueBarrierWithWaitList": harness.AliasOf("clEnqueueMarkerWithWaitList")}, nil},
		"not at data within its claim":               {"3.1", slots{first.String(): harness.Data, "clGetPipeInfo": harness.Junk}, []cl.Slot{first, cl.GetPipeInfo}},
		"at a repeat of slot 101, as Intel CPU 2022": {"3.0", slots{last[0].String(): harness.AliasOf("clGetKernelArgInfo")}, last},
		"with a claimed NULL, as Intel CPU 2026":     {"3.1", nullSlots(last...), last},
		"with an unclaimed NULL, as NVIDIA":          {"3.0", nullSlots(last...), last},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.lost, lostSlots(t, harness.Driver{Name: "fake", Version: c.version, Slots: c.slots}))
		})
		t.Run(name+", in a second table", func(t *testing.T) {
			assert.Equal(t, c.lost, lostSlots(t, harness.Driver{Name: "fake", Version: c.version, Slots: c.slots, SecondTable: true}))
		})
	}
}

func TestFunctionsMadeAtRunTimeAreKept(t *testing.T) {
	for _, args := range []string{"mapped", "static", "mapped no-proc", "static no-proc"} {
		t.Run(args, func(t *testing.T) {
			s := harness.New(t)
			s.AddDriver(harness.Driver{Name: "fake", Version: "1.1"})
			s.Run(harness.Program(t, "testdata/generated.c"), strings.Fields(args)...).Silent()
		})
	}
}

func TestASlotThatPointsIntoTheLoader(t *testing.T) {
	looping := []cl.Slot{cl.Flush, cl.CreatePipe, cl.CloneKernel}
	for name, second := range map[string]bool{"first table": false, "second table": true} {
		driver := harness.Driver{Name: "fake", Version: "1.2", Slots: slots{}, SecondTable: second}
		for _, slot := range looping {
			driver.Slots[slot.String()] = harness.LoaderExport
		}
		t.Run(name+" loses it", func(t *testing.T) { assert.Equal(t, looping, lostSlots(t, driver)) })
		t.Run(name+" takes the driver's symbol", func(t *testing.T) {
			driver := driver
			driver.Exports = harness.ExportAll
			assert.Empty(t, lostSlots(t, driver))
		})
	}
	t.Run("a second table alone takes the one symbol that the driver has", func(t *testing.T) {
		assert.Equal(t, []cl.Slot{cl.Finish}, lostSlots(t, harness.Driver{
			Name: "fake", Version: "1.2", SecondTable: true, Exports: harness.ExportFlush,
			Slots: slots{"clFlush": harness.LoaderExportInSecondTable, "clFinish": harness.LoaderExportInSecondTable},
		}))
	})
}

func TestQuirksAreKeyedByPlatformAndRelease(t *testing.T) {
	const pocl = "Portable Computing Language"
	waits := []cl.Slot{cl.EnqueueWaitForEvents}
	oldest := slices.Concat(waits, []cl.Slot{cl.CreateFromGLTexture2D, cl.CreateFromGLTexture3D, cl.CreateFromGLTexture})
	for _, c := range []struct {
		platform, version string
		lost              []cl.Slot
	}{
		{pocl, "OpenCL 2.0 pocl 1.8  Linux", oldest},
		{pocl, "OpenCL 3.0 unreadable", oldest},
		{pocl, "OpenCL 3.0 PoCL 3.1+debian  Linux", waits},
		{pocl, "OpenCL 3.0 PoCL 7.1  Linux", waits},
		{pocl, "OpenCL 3.1 PoCL 10.0  Linux", nil},
		{"Another", "OpenCL 3.0 PoCL 3.1", nil},
	} {
		for table, second := range map[string]bool{"first table": false, "second table": true} {
			t.Run(c.platform+"/"+c.version+"/"+table, func(t *testing.T) {
				driver := harness.Driver{Name: c.platform, Info: info{cl.PlatformVersion: harness.Text(c.version)}, SecondTable: second}
				assert.Equal(t, c.lost, lostSlots(t, driver))
			})
		}
	}
}
