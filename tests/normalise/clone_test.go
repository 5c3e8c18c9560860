//go:build linux

package normalise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func TestClonesRunOnRealDrivers(t *testing.T) {
	t.Run("PoCL", func(t *testing.T) {
		s := onHiddenPoCL(t, hiding{slots: []cl.Slot{cl.CloneKernel}})
		s.Run(harness.Program(t, "testdata/clone.c"), "kernels-in-program", "released-buffers", "image-of-buffer", "samplers", "svm", "arguments").OK()
	})
	t.Run("Clover", func(t *testing.T) {
		s := harness.New(t)
		s.AddReal(harness.Clover)
		s.Run(harness.Program(t, "testdata/clone.c"), "kernels-in-program", "released-buffers", "arguments").OK()
	})
}

func runOnKernels(t *testing.T, driver harness.Driver, debug string, args ...string) harness.Result {
	s := harness.New(t)
	driver.Behaviour, driver.Suffix = "testdata/kernels.c", "INTEL"
	s.AddDriver(driver)
	s.Env["CLMUX_DEBUG"] = debug
	return s.Run(harness.Program(t, "testdata/clonerecords.c"), args...).OK()
}

func TestTheRecordsBehindClones(t *testing.T) {
	plain := ofVersion("fake", "2.0")
	secondTable, managed := plain, plain
	secondTable.SecondTable, managed.ICD = true, harness.ICD2Bare
	const everywhere = "released-program release-during-clone failure unseen-objects"
	for _, c := range []struct {
		name   string
		driver harness.Driver
		cases  string
	}{
		{"2.0", plain, everywhere + " loop threads shortage device-queue unread-value"},
		{"a second table", secondTable, everywhere},
		{"cl_khr_icd 2.0", managed, everywhere},
		{"3.0", harness.Driver{Name: "fake", Version: "3.0", Slots: nullSlots(cl.CloneKernel)}, everywhere},
	} {
		for name := range strings.FieldsSeq(c.cases) {
			t.Run(c.name+"/"+name, func(t *testing.T) { runOnKernels(t, c.driver, "off", name).Silent() })
		}
	}
}

func TestNoCloneOnceAnExtensionMayHaveSetAnArgument(t *testing.T) {
	for _, name := range []string{
		"clSetKernelArgMemPointerINTEL", "clSetKernelArgSVMPointerARM", "clSetKernelExecInfoARM", "clSetKernelArgDevicePointerEXT", "clReleaseAcceleratorINTEL",
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, runOnKernels(t, ofVersion("fake", "1.2"), "errors", "extension", name).Stderr,
				"clCloneKernel needs OpenCL 2.1 once the program has looked up an extension function that may change an argument; fake has OpenCL 1.2")
		})
	}
}
