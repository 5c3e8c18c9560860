//go:build linux

package normalise

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/tests/harness"
)

// These tests load a driver into the test itself, to see what no caller can.

func handshake(t *testing.T, name string) *icd.Platform {
	library, err := dynlib.Open(name)
	require.NoError(t, err)
	driver, err := icd.Handshake(library, icd.Options{})
	require.NoError(t, err)
	return driver.Platforms[0]
}

func TestNoRealDriverLosesASlot(t *testing.T) {
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Name, func(t *testing.T) {
			vendor := handshake(t, harness.NewSerial(t).RealLibrary(driver)).Vendor
			// All four were built with the table of OpenCL 3.0.
			var want cl.Table
			copy(want[:], native.SliceAt[uintptr](vendor.Key, harness.SlotsOf("3.0")))
			if driver.Name == harness.PoCL.Name {
				want[cl.EnqueueWaitForEvents] = 0
			}
			for slot := range cl.Slot(cl.SlotCount) {
				assert.Equal(t, want[slot] != 0, vendor.Has(slot), "%v", slot)
			}
		})
	}
}

func counterPlatform(t *testing.T) *icd.Platform {
	return handshake(t, harness.Toolchain{CC: []string{"cc"}}.Shared(t, "testdata/counter.c"))
}

func TestServesKnowsWhichExtensionFunctionsExist(t *testing.T) {
	translator := translate.For(counterPlatform(t).Vendor)
	assert.True(t, translator.Serves(cl.CreateProgramWithIL))
	assert.True(t, translator.Serves(cl.EnqueueFillBuffer))
	assert.False(t, translator.Serves(cl.GetKernelSubGroupInfo))
	assert.False(t, translator.Serves(cl.CloneKernel))
}

func TestNoAnswerAllocates(t *testing.T) {
	platform := counterPlatform(t)
	translator, call, room := translate.For(platform.Vendor), native.New[translate.Call](), native.NewBlock(1024)
	defer native.Free(call)
	defer room.Free()
	for _, query := range compatibility(t).Queries {
		param, err := strconv.ParseUint(query.Value, 0, 32)
		require.NoError(t, err)
		call.Args = [cl.MaxParams]uint64{uint64(platform.ID), param, uint64(room.Size), uint64(room.Address)}
		call.Slot = int32(cl.GetDeviceInfo)
		if query.OfPlatform() {
			call.Slot = int32(cl.GetPlatformInfo)
		}
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			call.Status = cl.InvalidValue
			translator.Answer(call)
		}), query.Name)
		assert.Equal(t, query.Method != "", call.Status == cl.Success, query.Name)
	}
}
