//go:build linux

package translate_test

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

type info = map[uint32][]byte

const (
	preferredWidthInt, nativeWidthInt, nativeWidthHalf = 0x1008, 0x1038, 0x103C
	compilerAvailable, doubleConfig, languageVersion   = 0x1028, 0x1032, 0x103D
	builtInKernels, maxPipeArgs, ilVersion             = 0x103F, 0x1055, 0x105B
	numericVersion, extensionList, ilList, kernelList  = 0x105E, 0x1060, 0x1061, 0x1062
	atomicCapabilities, languageList, pipeSupport      = 0x1063, 0x1066, 0x1071
	uuid, spirvExtensions                              = 0x106A, 0x12BA
)

func withDevice(t *testing.T, device harness.Device) (f fixture, handle uint64) {
	d := ofVersion("1.0")
	d.Devices = []harness.Device{device}
	f = newFixture(t, d)
	return f, uint64(f.platform.Devices(cl.DeviceTypeAll)[0])
}

// refused returns a call with the status that a driver gives a query that it does not know.
func (f fixture) refused(slot cl.Slot, arguments ...uint64) *translate.Call {
	call := f.newCall(slot, arguments...)
	call.Status = cl.InvalidValue
	return call
}

func version(major, minor uint32) []byte { return harness.Uint(major<<22 | minor<<12) }

// named is a cl_name_version.
func named(name string, major, minor uint32) []byte {
	return slices.Concat(version(major, minor), []byte(name), make([]byte, 64-len(name)))
}

func TestAnswersAreDerivedFromOlderQueries(t *testing.T) {
	type device = harness.Device
	pipes, language12 := harness.Uint(16), harness.Text("OpenCL C 1.2 ")
	for name, c := range map[string]struct {
		device device
		param  uint64
		want   []byte // nil if the driver's error is kept
	}{
		"the device's version, not the platform's": {device{Version: "2.1"}, numericVersion, version(2, 1)},
		"a query as old as the device":             {device{Version: "3.0"}, numericVersion, nil},
		"a device of no known version":             {device{Version: "next"}, numericVersion, nil},
		"a query with no true answer":              {device{}, uuid, nil},
		"an unknown query":                         {device{}, 0x4000, nil},
		"a native width":                           {device{Info: info{preferredWidthInt: harness.Uint(4)}}, nativeWidthInt, harness.Uint(4)},
		"a native width with no source":            {device{}, nativeWidthInt, nil},
		"halves":                                   {device{Extensions: "cl_a cl_khr_fp16"}, nativeWidthHalf, harness.Uint(1)},
		"no halves":                                {device{Extensions: "cl_khr_fp16_like"}, nativeWidthHalf, harness.Uint(0)},
		"no doubles":                               {device{}, doubleConfig, harness.Ulong(0)},
		"an extension that would make it false":    {device{Extensions: "cl_amd_fp64"}, doubleConfig, nil},
		"the first language":                       {device{}, languageVersion, harness.Text("OpenCL C 1.0 ")},
		"no compiler":                              {device{Info: info{compilerAvailable: harness.Uint(0)}}, languageVersion, harness.Text("")},
		"no atomics":                               {device{}, atomicCapabilities, harness.Ulong(0)},
		"the atomics of 1.1":                       {device{Version: "1.1"}, atomicCapabilities, harness.Ulong(0x11)},
		"the atomics of 2.0":                       {device{Version: "2.0"}, atomicCapabilities, harness.Ulong(0x77)},
		"pipes":                                    {device{Version: "2.0", Info: info{maxPipeArgs: pipes}}, pipeSupport, harness.Uint(1)},
		"pipes without their language":             {device{Version: "2.0", Info: info{maxPipeArgs: pipes, languageVersion: language12}}, pipeSupport, harness.Uint(0)},
		"no SPIR-V":                                {device{Version: "1.2"}, spirvExtensions, []byte{}},
		"SPIR-V":                                   {device{Version: "2.1", Info: info{ilVersion: harness.Text("SPIR-V_1.0")}}, spirvExtensions, nil},
		"languages": {
			device{Version: "2.0", Info: info{languageVersion: language12}}, languageList,
			slices.Concat(named("OpenCL C", 1, 0), named("OpenCL C", 1, 1), named("OpenCL C", 1, 2)),
		},
		"extensions, long, repeated and too long": {
			device{Extensions: " cl_ab\tcl_a" + strings.Repeat(" ", 300) + strings.Repeat("x", 64) + " cl_a cl_z"}, extensionList,
			slices.Concat(named("cl_ab", 0, 0), named("cl_a", 0, 0), named("cl_z", 0, 0)),
		},
		"intermediate languages": {
			device{Version: "2.1", Info: info{ilVersion: harness.Text("SPIR-V_1.2 bare A_B_2.0")}}, ilList,
			slices.Concat(named("SPIR-V", 1, 2), named("A_B", 2, 0)),
		},
		"built-in kernels": {
			device{Version: "1.2", Info: info{builtInKernels: harness.Text("one; two;")}}, kernelList,
			slices.Concat(named("one", 0, 0), named("two", 0, 0)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, device := withDevice(t, c.device)
			value, size := inprocess.Copy(t, bytes.Repeat([]byte{0xFF}, 512)...), inprocess.Copy[uintptr](t, 0)
			call := f.refused(cl.GetDeviceInfo, device, c.param, 512, value, size)
			f.Answer(call)
			if c.want == nil {
				assert.Equal(t, cl.InvalidValue, call.Status)
				return
			}
			require.Equal(t, cl.Success, call.Status)
			assert.Equal(t, c.want, inprocess.Read[byte](value, int(inprocess.Read[uintptr](size, 1)[0])))
		})
	}
}

func TestAnAnswerFollowsTheSizeProtocol(t *testing.T) {
	const platformNumericVersion, untouched = 0x0906, 0xFF
	f := newFixture(t, ofVersion("1.2"))
	value, size := inprocess.Copy(t, bytes.Repeat([]byte{untouched}, 5)...), inprocess.Copy[uintptr](t, 0)
	ask := func(arguments ...uint64) cl.Status {
		call := f.refused(cl.GetPlatformInfo, append(args{f.object, platformNumericVersion}, arguments...)...)
		f.Answer(call)
		return call.Status
	}
	assert.Equal(t, cl.Success, ask(0, 0, 0))
	assert.Equal(t, cl.Success, ask(0, 0, size))
	assert.Equal(t, []uintptr{4}, inprocess.Read[uintptr](size, 1))
	assert.Equal(t, cl.InvalidValue, ask(3, value, 0))
	assert.Equal(t, bytes.Repeat([]byte{untouched}, 5), inprocess.Read[byte](value, 5))
	assert.Equal(t, cl.Success, ask(4, value, 0))
	assert.Equal(t, append(version(1, 2), untouched), inprocess.Read[byte](value, 5))
}

func TestOnlyARefusalOfTheQueryItselfIsAnswered(t *testing.T) {
	f, device := withDevice(t, harness.Device{Info: info{doubleConfig: make([]byte, 16)}})
	for before, after := range map[cl.Status]cl.Status{cl.InvalidOperation: cl.Success, cl.InvalidDevice: cl.InvalidDevice, cl.OutOfResources: cl.OutOfResources} {
		call := f.newCall(cl.GetDeviceInfo, device, numericVersion)
		call.Status = before
		f.Answer(call)
		assert.Equal(t, after, call.Status)
	}
	call := f.refused(cl.GetDeviceInfo, device, doubleConfig, 8, inprocess.Copy[uint64](t, 0))
	f.Answer(call)
	assert.Equal(t, cl.InvalidValue, call.Status, "the driver knows this one, and only needs a larger buffer")
}

func TestEveryQueryOfAPlatformOrDeviceIsAnsweredWithoutAllocating(t *testing.T) {
	const firstWidth, lastWidth = 0x1006, 0x100B
	widths := info{}
	for param := uint32(firstWidth); param <= lastWidth; param++ {
		widths[param] = harness.Uint(1)
	}
	f, device := withDevice(t, harness.Device{Extensions: strings.Repeat("cl_a_list_too_long_for_one_call ", 16), Info: widths})
	f.Detach()
	tables, err := harness.API().Compatibility()
	require.NoError(t, err)
	require.NotEmpty(t, tables.Queries)
	value := inprocess.Copy(t, make([]byte, 1024)...)
	for _, query := range tables.QueriesOf("clGetPlatformInfo", "clGetDeviceInfo") {
		param, err := strconv.ParseUint(query.Value, 0, 32)
		require.NoError(t, err)
		call := f.newCall(cl.GetDeviceInfo, device, param, 1024, value)
		if query.Function == "clGetPlatformInfo" {
			call = f.newCall(cl.GetPlatformInfo, f.object, param, 1024, value)
		}
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			call.Status = cl.InvalidValue
			f.Answer(call)
		}), query.Name)
		assert.Equal(t, query.Method != "", call.Status == cl.Success, query.Name)
	}
}
