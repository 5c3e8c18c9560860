//go:build linux

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

const armSVM, svmCapabilities, svmCapabilitiesARM = "cl_arm_shared_virtual_memory", 0x1053, 0x40B6

// offering returns a driver whose look-up gives, for each name, the function of a slot.
func offering(d harness.Driver, suffix string, cores ...cl.Slot) harness.Driver {
	d.Functions = map[string]string{}
	for _, core := range cores {
		d.Functions[core.String()+suffix] = core.String()
	}
	return d
}

func TestOlderFormsGoToTheCoreFunction(t *testing.T) {
	const gl1D, gl2D, gl3D = 0x0DE0, 0x0DE1, 0x806F
	f := newFixture(t, ofVersion("3.0", cl.CreateBuffer, cl.CreateFromGLTexture2D, cl.CreateFromGLTexture3D, cl.GetKernelSubGroupInfoKHR))
	assert.Equal(t, args{f.object, 0, 1, 2, 3}, f.create(cl.CreateBuffer, cl.CreateBufferWithProperties, f.object, 1, 2, 3))
	assert.Equal(t, args{f.object, 1, gl2D, 2, 3}, f.create(cl.CreateFromGLTexture2D, cl.CreateFromGLTexture, f.object, 1, gl2D, 2, 3))
	assert.Equal(t, args{f.object, 1, gl3D, 2, 3}, f.create(cl.CreateFromGLTexture3D, cl.CreateFromGLTexture, f.object, 1, gl3D, 2, 3))
	f.refuses(cl.InvalidValue, cl.CreateFromGLTexture2D, f.object, 1, gl1D, 2, 3)
	f.refuses(cl.InvalidValue, cl.CreateFromGLTexture3D, f.object, 1, gl2D, 2, 3)
	_, calls := f.run(cl.GetKernelSubGroupInfoKHR, f.object, 1, 2, 3, 4, 0, 0, 0)
	assert.Equal(t, [][]uint64{{f.object, 1, 2, 3, 4, 0, 0, 0}}, calls.Of(cl.GetKernelSubGroupInfo))
}

func TestIntelsSuggestedSizeActsAsTheCoreFunction(t *testing.T) {
	const slot = cl.GetKernelSuggestedLocalWorkSize
	f := withObjects(t, offering(ofVersion("3.0"), "INTEL", slot), info{argumentCount: harness.Uint(1)}, harness.Device{})
	var offset []uintptr
	f.On(slot, func(call *inprocess.Call) { offset = inprocess.Read[uintptr](call.Args[3], int(call.Args[2])) })
	f.run(slot, f.object, f.object, 3, 0, 0x10, 0x20)
	assert.Equal(t, []uintptr{0, 0, 0}, offset)
	f.run(slot, f.object, f.object, 2, inprocess.Copy[uintptr](t, 5, 6), 0x10, 0x20)
	assert.Equal(t, []uintptr{5, 6}, offset)

	f.fail(slot, cl.InvalidKernel)
	for kernel, want := range map[uint64]cl.Status{f.object: cl.InvalidKernelArgs, 0: cl.InvalidKernel} {
		call, _ := f.run(slot, f.object, kernel, 1, 0, 0x10, 0x20)
		assert.Equal(t, want, call.Status)
	}
}

func TestSVMIsReportedOnlyWhereItIsTranslated(t *testing.T) {
	capable := harness.Device{Version: "1.2", Extensions: armSVM, Info: info{svmCapabilitiesARM: harness.Ulong(3)}}
	for name, c := range map[string]struct {
		driver harness.Driver
		device harness.Device
		want   uint64
	}{
		"translated":                {offering(ofVersion("1.2"), "ARM", cl.SVMAlloc), capable, 3},
		"another device has it":     {offering(ofVersion("1.2"), "ARM", cl.SVMAlloc), harness.Device{Info: capable.Info}, 0},
		"no function":               {ofVersion("1.2"), capable, 0},
		"the core function is used": {offering(ofVersion("2.0"), "ARM", cl.SVMAlloc), capable, 0},
	} {
		f, device := withDeviceOn(t, c.driver, c.device)
		assert.Equal(t, harness.Ulong(c.want), f.answerOf(device, svmCapabilities), name)
	}
}

func TestADeviceWithoutSVMGivesThePrescribedError(t *testing.T) {
	for extensions, want := range map[string]cl.Status{armSVM: cl.InvalidValue, "": cl.InvalidOperation} {
		f := withObjects(t, offering(ofVersion("1.2"), "ARM", cl.SVMAlloc, cl.EnqueueSVMMap), nil, harness.Device{Extensions: extensions})
		f.fail(cl.EnqueueSVMMap, cl.InvalidValue)
		for _, slot := range (slots{cl.EnqueueSVMMap, cl.EnqueueSVMMigrateMem}) {
			call, _ := f.run(slot, f.object)
			assert.Equal(t, want, call.Status, "%v with %q", slot, extensions)
		}
	}
}

func TestADeviceWithoutTheExtensionMigratesByAMarker(t *testing.T) {
	const slot, queueContext = cl.EnqueueMigrateMemObjects, 0x1090
	d := ofVersion("1.1")
	d.Functions = map[string]string{"clEnqueueMigrateMemObjectEXT": slot.String()}
	for extensions, markers := range map[string]int{"cl_ext_migrate_memobject": 0, "": 1} {
		f := withObjects(t, d, info{queueContext: word(1), memoryContext: word(1)}, harness.Device{Extensions: extensions})
		f.fail(slot, cl.InvalidOperation)
		call, calls := f.run(slot, f.object, 1, inprocess.Copy(t, uintptr(f.object)), 0, 0, 0, inprocess.Copy[uintptr](t, 0))
		assert.Len(t, calls.Of(cl.EnqueueMarker), markers)
		assert.Equal(t, markers == 1, call.Status == cl.Success)
	}
}
