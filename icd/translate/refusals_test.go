//go:build linux

package translate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// explain serves a call, and returns its status and why it was refused, or "".
func (f fixture) explain(slot cl.Slot, arguments ...uint64) (status cl.Status, text string) {
	call := f.newCall(slot, append(args{f.object}, arguments...)...)
	call.ClearRefusal()
	if f.Run(call); call.IsRefused() {
		f.Explain(call, true, func(line []byte) { text = string(line) })
	}
	return call.Status, text
}

func TestARefusalSaysWhatTheCallNeeds(t *testing.T) {
	const priority, mipFilter, image1D, gl1D = 0x1096, 0x1155, 0x10F4, 0x0DE0
	list := func(words ...uint64) uint64 { return inprocess.Copy(t, append(words, 0)...) }
	image := func(d cl.ImageDescriptor) args { return args{0, 0x10, inprocess.Copy(t, d)} }
	const platform, device = "; fake has OpenCL 1.1", "; the device fake device has OpenCL 1.1"
	f := withObjects(t, offering(ofVersion("1.1", cl.CreateFromGLBuffer), "ARM", cl.SVMAlloc), nil, harness.Device{})
	f.fail(cl.SVMAlloc, cl.Success)
	for _, c := range []struct {
		slot  cl.Slot
		args  args
		want  cl.Status
		needs string
	}{
		{cl.EnqueueSVMMap, nil, cl.InvalidOperation, "OpenCL 2.0 or cl_arm_shared_virtual_memory" + platform},
		{cl.SVMAlloc, nil, cl.InvalidOperation, "OpenCL 2.0 or cl_arm_shared_virtual_memory" + device},
		{cl.GetKernelSubGroupInfoKHR, nil, cl.InvalidOperation, "OpenCL 2.1, cl_khr_subgroups or cl_intel_subgroups" + platform + ", but lacks the function"},
		{cl.CreateFromGLBuffer, nil, cl.InvalidOperation, "cl_khr_gl_sharing" + platform + ", but lacks the function"},
		{cl.LinkProgram, nil, cl.LinkerNotAvailable, "OpenCL 1.2" + platform},
		{cl.CompileProgram, nil, cl.InvalidOperation, "OpenCL 1.2" + platform},
		{cl.CreateProgramWithBuiltInKernels, nil, cl.InvalidValue, "OpenCL 1.2" + platform},
		{cl.CreateCommandQueueWithProperties, args{0, list(priority, 1)}, cl.InvalidQueueProperties, "cl_khr_priority_hints for a priority" + platform},
		{cl.CreateCommandQueueWithProperties, args{0, list(0x9999, 1)}, cl.InvalidValue, ""},
		{cl.CreateSamplerWithProperties, args{list(mipFilter, 1)}, cl.InvalidValue, "OpenCL 2.0 and cl_khr_mipmap_image for mip filters and levels of detail" + platform},
		{cl.CreateBufferWithProperties, args{list(1, 1)}, cl.InvalidProperty, "OpenCL 3.0 for any property" + platform},
		{cl.CreateImage, image(cl.ImageDescriptor{Type: image1D}), cl.InvalidImageDescriptor, "OpenCL 1.2 for a 1D image or an image array" + platform},
		{cl.CreateImage, image(cl.ImageDescriptor{Type: 1}), cl.InvalidImageDescriptor, ""},
		{cl.CreateFromGLTexture, args{0, gl1D}, cl.InvalidValue, "OpenCL 1.2 for this texture target" + platform},
		{cl.CreateFromGLTexture, args{0, 1}, cl.InvalidValue, ""},
		{cl.EnqueueMigrateMemObjects, nil, cl.InvalidValue, ""},
	} {
		status, text := f.explain(c.slot, c.args...)
		assert.Equal(t, c.want, status, "%v", c.slot)
		if c.needs != "" {
			c.needs = c.slot.String() + " needs " + c.needs
		}
		assert.Equal(t, c.needs, text)
	}
}

func TestCompilingWithoutACompilerSaysSo(t *testing.T) {
	f := withObjects(t, ofVersion("1.1"), nil, harness.Device{Info: info{compilerAvailable: harness.Uint(0)}})
	status, _ := f.explain(cl.CompileProgram)
	assert.Equal(t, cl.CompilerNotAvailable, status)
}

func TestNoExplanationAllocates(t *testing.T) {
	d := ofVersion("1.0")
	d.Info = info{cl.PlatformName: harness.Text(strings.Repeat("n", 1000))}
	f := newFixture(t, d)
	f.Detach()
	for slot := range cl.Slot(cl.SlotCount) {
		call, length := f.newCall(slot, f.object), 0
		call.RefuseUntranslated()
		assert.Zero(t, testing.AllocsPerRun(2, func() { explainInto(f.Translator, call, &length) }), "%v", slot)
		assert.Positive(t, length)
	}
}

func explainInto(t *translate.Translator, call *translate.Call, length *int) {
	t.Explain(call, false, func(line []byte) { *length = len(line) })
}
