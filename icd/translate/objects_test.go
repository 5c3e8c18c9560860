//go:build linux

package translate_test

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// These are from CL/cl.h.
const (
	contextDevices, queueDevice, defaultQueue, queueList  = 0x1081, 0x1091, 0x1095, 0x1098
	memoryType, memoryContext, usesSVM, memoryList        = 0x1100, 0x1106, 0x1109, 0x110A
	programContext, programSource, programIL              = 0x1161, 0x1164, 0x1169
	buildStatus, buildOptions, binaryType                 = 0x1181, 0x1182, 0x1184
	argumentCount, kernelContext, kernelProgram           = 0x1191, 0x1193, 0x1194
	kernelAttributes, argumentName, groupMultiple         = 0x1195, 0x119A, 0x11B3
	packetSize, pipeList, pipeType, imageType2D           = 0x1120, 0x1122, 0x10F7, 0x10F1
	readWriteImages, deviceQueues, warpSize, subGroupSize = 0x104C, 0x1051, 0x4003, 0x2033
	compileSubGroups, readAndWrite                        = 0x11BA, 1 << 12
)

func word(value uint64) []byte { return binary.NativeEndian.AppendUint64(nil, value)[:native.WordSize] }

// withObjects is a driver whose objects all belong to its devices, give these answers, and refuse other queries.
func withObjects(t *testing.T, d harness.Driver, answers info, devices ...harness.Device) fixture {
	d.Devices = devices
	f := newFixture(t, d)
	var list []byte
	for _, device := range f.platform.Devices(cl.DeviceTypeAll) {
		list = append(list, word(uint64(device))...)
	}
	self := word(f.object)
	all := info{contextDevices: list, queueDevice: list[:native.WordSize], memoryContext: self, programContext: self, kernelContext: self, kernelProgram: self}
	maps.Copy(all, answers)
	for _, slot := range (slots{cl.GetContextInfo, cl.GetCommandQueueInfo, cl.GetMemObjectInfo, cl.GetProgramInfo, cl.GetProgramBuildInfo, cl.GetKernelInfo}) {
		f.On(slot, func(call *inprocess.Call) {
			if answer, known := all[uint32(call.Args[len(call.Args)-4])]; known {
				call.Answer(answer)
			} else {
				call.Status = cl.InvalidValue
			}
		})
	}
	return f
}

// ask returns the answer of a clGetXxxInfo function, or its error. middle holds the arguments between the object and
// param_value_size.
func (f fixture) ask(slot cl.Slot, middle ...uint64) any {
	value, size := inprocess.Copy(f.t, bytes.Repeat([]byte{0xFF}, 512)...), inprocess.Copy[uintptr](f.t, 0)
	call := f.newCall(slot, slices.Concat(args{f.object}, middle, args{512, value, size})...)
	if f.Run(call); call.Status != cl.Success {
		return call.Status
	}
	return inprocess.Read[byte](value, int(inprocess.Read[uintptr](size, 1)[0]))
}

func TestAnswersAboutObjects(t *testing.T) {
	type devices = []harness.Device
	plain, none, refused := devices{{}}, []byte{}, cl.InvalidValue
	queues := devices{{Info: info{deviceQueues: harness.Uint(1)}}}
	source := func(text, options string) info {
		return info{programSource: harness.Text(text), buildOptions: harness.Text(options), buildStatus: harness.Uint(0xFFFFFFFF)}
	}
	for name, c := range map[string]struct {
		version string
		devices devices
		answers info
		slot    cl.Slot
		middle  args
		want    any
	}{
		"the driver's own answer":      {"1.2", plain, info{usesSVM: harness.Uint(1)}, cl.GetMemObjectInfo, args{usesSVM}, harness.Uint(1)},
		"a query as old as the driver": {"2.0", plain, nil, cl.GetMemObjectInfo, args{usesSVM}, refused},
		"older devices":                {"2.1", devices{{Version: "1.2"}, {Version: "1.1"}}, nil, cl.GetMemObjectInfo, args{usesSVM}, harness.Uint(0)},
		"one older device of two":      {"2.1", devices{{Version: "1.2"}, {}}, nil, cl.GetMemObjectInfo, args{usesSVM}, refused},
		"IL on the second device":      {"1.2", devices{{}, {Extensions: "cl_khr_il_program"}}, nil, cl.GetProgramInfo, args{programIL}, refused},
		"no device-side queues":        {"2.0", plain, nil, cl.GetCommandQueueInfo, args{defaultQueue}, word(0)},
		"success with nothing":         {"1.1", plain, info{defaultQueue: none}, cl.GetCommandQueueInfo, args{defaultQueue}, word(0)},
		"an unknown default queue":     {"2.0", queues, nil, cl.GetCommandQueueInfo, args{defaultQueue}, refused},
		"a pipe's list":                {"2.0", plain, info{memoryType: harness.Uint(pipeType)}, cl.GetPipeInfo, args{pipeList}, none},
		"an image is no pipe":          {"2.0", plain, info{memoryType: harness.Uint(imageType2D)}, cl.GetPipeInfo, args{pipeList}, cl.InvalidMemObject},
		"no pipes":                     {"1.2", plain, nil, cl.GetPipeInfo, args{packetSize}, cl.InvalidMemObject},
		"source that is not built":     {"1.1", plain, source("kernel", ""), cl.GetProgramBuildInfo, args{0, binaryType}, harness.Uint(0)},
		"a binary that is not built":   {"1.1", plain, source("", ""), cl.GetProgramBuildInfo, args{0, binaryType}, harness.Uint(4)},
		"no attributes":                {"1.1", plain, source("kernel void k() {}", "-w"), cl.GetKernelInfo, args{kernelAttributes}, harness.Text("")},
		"an attribute in long source":  {"1.1", plain, source(strings.Repeat(" ", 900)+"__attribute__", ""), cl.GetKernelInfo, args{kernelAttributes}, refused},
		"a header":                     {"1.1", plain, source("#include <a.h>", ""), cl.GetKernelInfo, args{kernelAttributes}, refused},
		"an attribute in the options":  {"1.1", plain, source("A", "-DA=__attribute__"), cl.GetKernelInfo, args{kernelAttributes}, refused},
		"an argument":                  {"1.1", plain, info{argumentCount: harness.Uint(2)}, cl.GetKernelArgInfo, args{1, argumentName}, cl.KernelArgInfoNotAvailable},
		"no such argument":             {"1.1", plain, info{argumentCount: harness.Uint(2)}, cl.GetKernelArgInfo, args{2, argumentName}, cl.InvalidArgIndex},
		"no such query of an argument": {"1.1", plain, info{argumentCount: harness.Uint(2)}, cl.GetKernelArgInfo, args{1, argumentName + 1}, refused},
		"a warp": {
			"1.0", devices{{Extensions: "cl_nv_device_attribute_query", Info: info{warpSize: harness.Uint(32)}}}, nil,
			cl.GetKernelWorkGroupInfo, args{0, groupMultiple}, word(32),
		},
		"no sub-groups":        {"2.0", plain, nil, cl.GetKernelSubGroupInfo, args{0, subGroupSize, 0, 0}, cl.InvalidOperation},
		"sub-groups and no IL": {"2.0", devices{{Extensions: "cl_khr_subgroups"}}, nil, cl.GetKernelSubGroupInfo, args{0, compileSubGroups, 0, 0}, word(0)},
		"sub-groups and IL":    {"2.0", devices{{Extensions: "cl_khr_subgroups cl_khr_il_program"}}, nil, cl.GetKernelSubGroupInfo, args{0, compileSubGroups, 0, 0}, refused},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, withObjects(t, ofVersion(c.version), c.answers, c.devices...).ask(c.slot, c.middle...))
		})
	}
}

// Each error from the driver may be reported to the program's context callback.
func TestAScalarQueryReachesTheDriverOnlyOnce(t *testing.T) {
	f := withObjects(t, ofVersion("1.2"), nil, harness.Device{})
	f.Calls()
	assert.Equal(t, harness.Uint(0), f.ask(cl.GetMemObjectInfo, usesSVM))
	assert.Len(t, f.Calls().Of(cl.GetMemObjectInfo), 1)
}

func TestAnImageFromABufferKeepsAnAllocationError(t *testing.T) {
	const allocationFailure cl.Status = -4
	f := withObjects(t, ofVersion("1.2"), nil, harness.Device{})
	descriptor := inprocess.Copy(t, cl.ImageDescriptor{Type: imageType2D, MemObject: uintptr(f.object)})
	for given, want := range map[cl.Status]cl.Status{allocationFailure: allocationFailure, cl.InvalidImageDescriptor: cl.InvalidOperation} {
		f.On(cl.CreateImage, func(call *inprocess.Call) { call.Status = given })
		call := f.newCall(cl.CreateImage, f.object, 0, 0, descriptor, 0, inprocess.Copy[cl.Status](t, 0))
		f.Run(call)
		assert.Equal(t, want, call.Status)
	}
}

func TestTheDefaultQueueIsItsOwnAndIsCountedEachTimeItIsMade(t *testing.T) {
	f := withObjects(t, ofVersion("2.0"), info{queueProperties: harness.Ulong(onDevice | asDefault)}, harness.Device{Info: info{deviceQueues: harness.Uint(1)}})
	assert.Equal(t, word(f.object), f.ask(cl.GetCommandQueueInfo, defaultQueue))

	f.On(cl.CreateCommandQueueWithProperties, func(call *inprocess.Call) { call.Value = uintptr(f.object) })
	f.Run(f.newCall(cl.CreateCommandQueueWithProperties, f.object, 0, f.list(queueProperties, onDevice|asDefault)))
	f.Run(f.newCall(cl.CreateCommandQueueWithProperties, f.object, 0, f.list(queueProperties, onDevice|asDefault, queueSize, 64)))
	assert.Len(t, f.ask(cl.GetCommandQueueInfo, queueList), 3*8)
}

func TestADriverThatIgnoresTheFlagListsNoReadWriteFormats(t *testing.T) {
	const listed = 5
	for name, c := range map[string]struct {
		devices []harness.Device
		flags   uint64
		want    uint32
	}{
		"read-write":               {[]harness.Device{{}}, readAndWrite, 0},
		"other flags":              {[]harness.Device{{}}, 1, listed},
		"one device that has them": {[]harness.Device{{}, {Info: info{readWriteImages: harness.Uint(64)}}}, readAndWrite, listed},
	} {
		f := withObjects(t, ofVersion("1.2"), nil, c.devices...)
		f.On(cl.GetSupportedImageFormats, func(call *inprocess.Call) { *native.At[uint32](uintptr(call.Args[5])) = listed })
		count := inprocess.Copy[uint32](t, 99)
		call := f.newCall(cl.GetSupportedImageFormats, f.object, c.flags, imageType2D, 0, 0, count)
		f.Run(call)
		assert.Equal(t, cl.Success, call.Status, name)
		assert.Equal(t, []uint32{c.want}, inprocess.Read[uint32](count, 1), name)
	}
}

func TestILIsAnInvalidOperationWhereNoDeviceTakesIt(t *testing.T) {
	d := ofVersion("1.2")
	d.Functions = map[string]string{"clCreateProgramWithILKHR": "clCreateProgramWithIL"}
	for extensions, want := range map[string]cl.Status{"": cl.InvalidOperation, "cl_khr_il_program": cl.InvalidValue} {
		f := withObjects(t, d, nil, harness.Device{Extensions: extensions})
		f.fail(cl.CreateProgramWithIL, cl.InvalidValue)
		call, _ := f.run(cl.CreateProgramWithIL, f.object, 0x10, 4)
		assert.Equal(t, want, call.Status)
	}
}

func TestABufferHasItsListWithoutADestructorCallback(t *testing.T) {
	f := withObjects(t, ofVersion("1.2"), info{memoryList: {}}, harness.Device{})
	f.On(cl.CreateBuffer, func(call *inprocess.Call) { call.Value = uintptr(f.object) })
	f.Run(f.newCall(cl.CreateBufferWithProperties, f.object, f.list()))
	assert.Equal(t, harness.Ulong(0), f.ask(cl.GetMemObjectInfo, memoryList))
	f.Run(f.newCall(cl.CreateBuffer, f.object))
	assert.Equal(t, []byte{}, f.ask(cl.GetMemObjectInfo, memoryList))
}

func TestAWrappedCallStillHasItsArgumentsChecked(t *testing.T) {
	f := newFixture(t, harness.Driver{Name: "Portable Computing Language", File: "pocl", Version: "2.0 pocl 1.8"})
	require.True(t, f.Wraps(cl.CreateCommandQueueWithProperties))
	call := f.newCall(cl.CreateCommandQueueWithProperties, f.object, 0, f.list(queueProperties, onDevice))
	f.Run(call)
	assert.Equal(t, cl.InvalidQueueProperties, call.Status)
	assert.Empty(t, f.Calls())
}

func TestOnlyWhatADriverCannotAnswerIsWrapped(t *testing.T) {
	wrapped := func(d harness.Driver) (all slots) {
		f := newFixture(t, d)
		for slot := range cl.Slot(cl.SlotCount) {
			if f.platform.Vendor.Has(slot) && f.Wraps(slot) {
				all = append(all, slot)
			}
		}
		assert.Empty(t, f.Calls())
		return all
	}
	assert.Empty(t, wrapped(ofVersion("3.0")))
	assert.Empty(t, wrapped(ofVersion("3.1", cl.EnqueueWaitForEvents, cl.CreateImage2D, cl.CreatePipe)))
	assert.Equal(t, slots{cl.RetainSampler, cl.ReleaseSampler, cl.GetSamplerInfo, cl.CreateSamplerWithProperties}, wrapped(ofVersion("3.0", cl.CreateSampler)))
	assert.Contains(t, wrapped(ofVersion("1.0", cl.CreateKernel)), cl.ReleaseMemObject)
	assert.NotContains(t, wrapped(ofVersion("1.1", cl.CreateKernel)), cl.ReleaseMemObject)
}

func TestNoQueryOfAnObjectAllocates(t *testing.T) {
	f := newFixture(t, ofVersion("1.0"))
	device := inprocess.Copy(t, f.platform.Devices(cl.DeviceTypeAll)[0])
	context, _ := f.platform.Vendor.Invoke(cl.CreateContext, 0, 1, device, 0, 0, 0)
	require.NotZero(t, context)
	f.Detach()
	tables, err := harness.API().Compatibility()
	require.NoError(t, err)
	value, count := inprocess.Copy(t, make([]byte, 1024)...), 0
	for slot := range cl.Slot(cl.SlotCount) {
		for _, query := range tables.QueriesOf(slot.String()) {
			param, err := strconv.ParseUint(query.Value, 0, 32)
			require.NoError(t, err)
			if function := cl.Functions[slot]; function.Wrappable {
				call := f.newCall(slot, f.object)
				copy(call.Args[function.ParamCount-4:], args{param, 1024, value})
				assert.Zero(t, testing.AllocsPerRun(10, func() { f.Run(call) }), query.Name)
				count++
			}
		}
	}
	assert.Greater(t, count, 20)
}

// The first call of a function goes through Wrap, and later ones through a shortcut. The driver must see the same
// arguments either way.
func TestAnOldQueryReachesTheDriverUnchanged(t *testing.T) {
	f := newFixture(t, ofVersion("2.0"))
	count := 0
	for slot := range cl.Slot(cl.SlotCount) {
		if function := cl.Functions[slot]; function.FirstWrapped != 0 {
			given := make(args, function.ParamCount)
			given[0], given[function.ParamCount-4] = f.object, uint64(function.FirstWrapped-1)
			f.Wrap(f.newCall(slot, given...))
			calls := f.Calls()
			require.Equal(t, slots{slot}, calls.Slots())
			assert.Equal(t, given, calls[0].Args, "%v", slot)
			count++
		}
	}
	assert.Greater(t, count, 10)
}
