//go:build linux

package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/dispatch"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

func TestExtensionLookUp(t *testing.T) {
	offers := map[string]string{"clThingONE": "", "clThingTWO": "", "clIcdSetPlatformDispatchDataKHR": ""}
	l := loaded(t, nil,
		harness.Driver{Name: "bare", Suffix: harness.None, Functions: offers},
		harness.Driver{Name: "lacking", Suffix: "ONE"},
		harness.Driver{Name: "one", Suffix: "ONE", Functions: offers})
	ids, _, _ := l.listPlatforms(t, 3, true)
	of := func(index int, name string) uintptr {
		function := native.Call(functionOf(ids[index], cl.GetExtensionFunctionAddress), uintptr(cString(t, name)))
		require.NotZero(t, function)
		return function
	}
	for name, c := range map[string]struct {
		want   uintptr
		isOurs bool
	}{
		"clThingONE":                      {of(2, "clThingONE"), false},
		"clThingTWO":                      {of(0, "clThingTWO"), false},
		"clFlush":                         {0, false},
		"clCreateFromGLBuffer":            {extension, true},
		"clGetICDLoaderInfoOCLICD":        {loaderInfo, true},
		"clIcdSetPlatformDispatchDataKHR": {0, true},
	} {
		call := newCall(t, cl.GetExtensionFunctionAddress, cString(t, name))
		assert.False(t, l.Serve(call))
		assert.Equal(t, uint64(c.want), call.Value, name)

		call = newCall(t, cl.GetExtensionFunctionAddressForPlatform, 0, cString(t, name))
		if assert.Equal(t, !c.isOurs, l.Serve(call), name); c.isOurs {
			assert.Equal(t, uint64(c.want), call.Value, name)
		}
	}
	assert.False(t, l.Serve(newCall(t, cl.GetExtensionFunctionAddressForPlatform)), "a NULL name")
}

func TestACoreFunctionStandsInForTheExtensionThatItsVersionGuarantees(t *testing.T) {
	const queue, il, size = "clCreateCommandQueueWithPropertiesKHR", "clCreateProgramWithILKHR", "clGetKernelSuggestedLocalWorkSizeKHR"
	for name, c := range map[string]struct {
		driver    harness.Driver
		translate string
		want      []string
	}{
		"1.2":         {harness.Driver{Version: "1.2"}, "1", nil},
		"2.0":         {harness.Driver{Version: "2.0"}, "1", []string{queue}},
		"2.2":         {harness.Driver{Version: "2.2"}, "1", []string{queue, il}},
		"3.1":         {harness.Driver{}, "1", []string{queue, size}},
		"off":         {harness.Driver{}, "0", nil},
		"its own":     {harness.Driver{Functions: map[string]string{queue: ""}}, "1", []string{size}},
		"no function": {harness.Driver{Slots: map[string]harness.Slot{"clGetKernelSuggestedLocalWorkSize": harness.Null}}, "1", []string{queue}},
	} {
		t.Run(name, func(t *testing.T) {
			c.driver.Name = "one"
			l := loaded(t, variables{"CLMUX_TRANSLATE": c.translate}, c.driver)
			var served []string
			for _, function := range []string{queue, il, size, "clSVMAllocARM"} {
				if call := newCall(t, cl.GetExtensionFunctionAddressForPlatform, 0, cString(t, function)); !l.Serve(call) {
					assert.Equal(t, uint64(route), call.Value)
					served = append(served, function)
				}
			}
			assert.Equal(t, c.want, served)
		})
	}
}

func TestLoaderInfo(t *testing.T) {
	value, size := uintptr(inprocess.Copy(t, []byte("........")...)), uintptr(inprocess.Copy[uintptr](t, 0))
	assert.Equal(t, cl.InvalidValue, dispatch.LoaderInfo(cl.LoaderName, 5, value, size))
	assert.Equal(t, cl.InvalidValue, dispatch.LoaderInfo(cl.LoaderVendor+1, 0, 0, size))
	assert.Equal(t, cl.Success, dispatch.LoaderInfo(cl.LoaderName, 6, value, size))
	assert.Equal(t, "clmux\x00..", string(inprocess.Read[byte](uint64(value), 8)))
	assert.Equal(t, []uintptr{6}, inprocess.Read[uintptr](uint64(size), 1))
}
