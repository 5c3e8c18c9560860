package profile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

func askDevice(query, size int) with {
	return with{"device": device, "param_name": query, "param_value_size": size, "param_value": size}
}

func askTime(event uint64) with {
	return with{"event": event, "param_name": cl.ProfilingEnd, "param_value": 1}
}

// queryCases holds failed requests. want is "" for a refusal, and otherwise part of the failure's message.
var queryCases = map[string]struct {
	ask  func(*world)
	want string
}{
	"no platform": {func(w *world) { w.fail(cl.GetPlatformIDs, cl.PlatformNotFoundKHR, nil) }, ""},
	"no GPU": {func(w *world) {
		w.fail(cl.CreateContextFromType, cl.DeviceNotFound, with{"device_type": cl.DeviceTypeGPU})
	}, ""},
	"no such type":      {func(w *world) { w.fail(cl.GetDeviceIDs, cl.InvalidDeviceType, nil) }, "CL_INVALID_DEVICE_TYPE"},
	"no list or count":  {func(w *world) { w.fail(cl.GetPlatformIDs, cl.InvalidValue, nil) }, "CL_INVALID_VALUE"},
	"a vendor's query":  {func(w *world) { w.fail(cl.GetDeviceInfo, cl.InvalidValue, askDevice(0x4000, 4)) }, ""},
	"an invalid device": {func(w *world) { w.fail(cl.GetDeviceInfo, cl.InvalidDevice, askDevice(0x4000, 4)) }, "CL_INVALID_DEVICE"},
	"another's query":   {func(w *world) { w.fail(cl.GetDeviceInfo, cl.InvalidValue, askDevice(cl.PlatformName, 4)) }, "belongs to clGetPlatformInfo"},
	"too little room":   {func(w *world) { w.fail(cl.GetDeviceInfo, cl.InvalidValue, askDevice(cl.DeviceName, 2)) }, "too small"},
	"no query":          {func(w *world) { w.fail(cl.GetDeviceInfo, cl.InvalidValue, askDevice(0, 4)) }, "CL_INVALID_VALUE"},
	"more room": {func(w *world) {
		w.fail(cl.GetDeviceInfo, cl.InvalidValue, askDevice(cl.DeviceName, 2))
		w.do(cl.GetDeviceInfo, askDevice(cl.DeviceName, 4))
	}, ""},
	"a partition that the driver lacks": {func(w *world) {
		w.fail(cl.CreateSubDevices, cl.InvalidValue, with{"in_device": device, "properties": []uint64{0x1088, 1, 0}, "out_devices": 1})
	}, ""},
	"too little room for a partition": {func(w *world) {
		w.do(cl.CreateSubDevices, with{"in_device": device, "properties": []uint64{0x1086, 1, 0}})
		w.fail(cl.CreateSubDevices, cl.InvalidValue, with{"in_device": device, "properties": []uint64{0x1086, 1, 0}, "out_devices": 1})
	}, "CL_INVALID_VALUE"},
	"no pipes": {func(w *world) { w.fail(cl.CreatePipe, cl.InvalidOperation, with{"context": context}) }, ""},
	"no images": {func(w *world) {
		w.fail(cl.CreateImage2D, cl.InvalidOperation, with{"context": context, "image_width": 8, "image_height": 8})
	}, ""},
	"an image too large for PoCL": {func(w *world) {
		w.fail(cl.CreateImage2D, cl.InvalidOperation, with{"context": context, "image_width": 800, "image_height": 8})
	}, "allows its width to be 100"},
	"polling": {func(w *world) {
		polled := w.launch(tracefile.Awaited, with{})
		w.fail(cl.GetEventProfilingInfo, cl.ProfilingInfoNotAvailable, askTime(polled))
		w.fail(cl.GetEventProfilingInfo, cl.ProfilingInfoNotAvailable, askTime(polled))
		w.do(cl.GetEventProfilingInfo, askTime(polled))
	}, ""},
	"too early": {func(w *world) {
		early := w.launch(tracefile.Awaited, with{})
		w.fail(cl.GetEventProfilingInfo, cl.ProfilingInfoNotAvailable, askTime(early))
		w.do(cl.ReleaseEvent, with{"event": early})
		w.handles-- // The driver uses the handle again.
		w.do(cl.GetEventProfilingInfo, askTime(w.launch(tracefile.Awaited, with{})))
	}, "not ready"},
	"a time that the driver lacks": {func(w *world) {
		ended := w.launch(tracefile.Awaited, with{})
		w.do(cl.Finish, with{"command_queue": queue})
		w.fail(cl.GetEventProfilingInfo, cl.ProfilingInfoNotAvailable, askTime(ended))
	}, ""},
	"profiling off": {func(w *world) {
		w.do(cl.SetCommandQueueProperty, with{"command_queue": queue, "properties": cl.QueueProfiling})
		w.fail(cl.GetEventProfilingInfo, cl.ProfilingInfoNotAvailable, askTime(w.launch(tracefile.Awaited, with{})))
	}, "lacks CL_QUEUE_PROFILING_ENABLE"},
	"a user event's times": {func(w *world) {
		w.make(cl.CreateUserEvent, event, with{"context": context})
		w.fail(cl.GetEventProfilingInfo, cl.ProfilingInfoNotAvailable, askTime(event))
	}, "a user event has no times"},
}

func TestRefusalsAreToldFromMisuse(t *testing.T) {
	for name, c := range queryCases {
		w := newWorld()
		c.ask(w)
		if report := w.report(t); c.want == "" {
			assert.Empty(t, messages(report.Failures), name)
			assert.Len(t, report.Refusals, 1, name)
		} else {
			assert.Contains(t, w.findings(t), c.want, name)
			assert.Empty(t, messages(report.Refusals), name)
		}
	}
}

func TestFindingsAreIgnoredByKindAndLibrary(t *testing.T) {
	w := emptyWorld()
	w.write(tracefile.Module, []uint64{0, 0x100, 0x200, 0}, []byte("/nowhere/libVision_core.so.4.6"))
	for _, w.caller = range []uint64{0x10, 0x110} {
		w.make(cl.CreateBuffer, memory+w.caller, nil)
		w.fail(cl.Flush, cl.InvalidCommandQueue, nil)
	}
	for text, want := range map[string][2]int{
		"leaks": {0, 2}, "unreturned": {2, 2}, "CL_INVALID_COMMAND_QUEUE": {2, 0}, "CL_INVALID_VALUE": {2, 2},
		"leaks:libvision_core": {1, 2}, "all:*vision*": {1, 1}, "all:libvision": {2, 2}, "all:*": {1, 1},
	} {
		rule, err := profile.ParseRule(text)
		require.NoError(t, err)
		report := w.report(t)
		report.Ignore([]profile.Rule{rule})
		assert.Equal(t, want, [2]int{len(report.Leaks), len(report.Failures)}, text)
		assert.Equal(t, 4-want[0]-want[1], report.Ignored, text)
	}
	for text, reason := range map[string]string{
		"": "not a kind", "leak": "not a kind", "CL_SUCCESS": "not a kind", "all": "needs the name", "leaks:": "needs the name",
		"all:/lib/a.so": "without its folder", "all:[": "not a valid pattern",
	} {
		_, err := profile.ParseRule(text)
		assert.ErrorContains(t, err, reason, text)
	}
}

func TestUnrecordedFunctionsAreMentionedUnlessABindingOnlyLookedThemUp(t *testing.T) {
	w := newWorld()
	w.lookUp("clGetMemAllocInfoINTEL", 1)
	w.lookUp("clCreateFromGLBuffer", 1)
	w.lookUp("clImportMemoryARM", 0)
	assert.NotContains(t, summary(w.report(t)), "The program looked up")
	w.lookUp("clEnqueueCommandBufferKHR", 1)
	assert.Contains(t, summary(w.report(t)), "The program looked up the functions for command buffers. Calls to such functions are not recorded")
	w.lookUp("clGetDeviceImageInfoQCOM", 0)
	assert.NotContains(t, summary(w.report(t)), "The program looked up")
	w.do(cl.WaitForEvents, with{"event_list": []uint64{event}})
	assert.Contains(t, summary(w.report(t)), "command buffers, and used objects that no recorded call made")
}
