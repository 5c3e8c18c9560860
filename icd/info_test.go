//go:build linux

package icd_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

func TestDevicesAreListedByTypeAndDescribed(t *testing.T) {
	const wide, absent = 0x4000, 0x4001
	platform := firstPlatform(t, harness.Driver{Name: "two", Devices: []harness.Device{
		{Type: harness.CPU}, {Name: "card", Info: map[uint32][]byte{wide: harness.Ulong(0x0102030405060708)}},
	}})
	all := platform.Devices(cl.DeviceTypeAll)
	require.Len(t, all, 2)
	assert.Equal(t, all[1:], platform.Devices(cl.DeviceTypeGPU))
	assert.Empty(t, platform.Devices(cl.DeviceTypeAccelerator))
	assert.Equal(t, "card", platform.DeviceText(all[1], cl.DeviceName))
	assert.Equal(t, uint64(0x0102030405060708), platform.DeviceNumber(all[1], wide))
	assert.Empty(t, platform.DeviceText(all[1], absent))
	assert.Zero(t, platform.DeviceNumber(all[1], absent))
}

func TestTextNeedsNoTerminatorAndEndsAtTheFirst(t *testing.T) {
	const param = 0x4000
	for answer, want := range map[string]string{"bare": "bare", "padded\x00junk\x00": "padded", "": ""} {
		text, status := firstPlatform(t, harness.Driver{Name: "odd", Info: map[uint32][]byte{param: []byte(answer)}}).Text(param)
		assert.Equal(t, cl.Success, status)
		assert.Equal(t, want, text)
	}
}

func TestAnAbsurdSizeOrCountIsNotAskedFor(t *testing.T) {
	driver, fake := handshake(t, harness.Driver{Name: "wild"})
	fake.On(cl.GetPlatformInfo, func(call *inprocess.Call) { *native.At[uintptr](uintptr(call.Args[4])) = 1 << 30 })
	fake.On(cl.GetDeviceIDs, func(call *inprocess.Call) { *native.At[uint32](uintptr(call.Args[4])) = math.MaxInt32 })
	_, status := driver.Platforms[0].Text(cl.PlatformName)
	assert.Equal(t, cl.OutOfHostMemory, status)
	assert.Empty(t, driver.Platforms[0].Devices(cl.DeviceTypeAll))
	assert.Equal(t, []cl.Slot{cl.GetPlatformInfo, cl.GetDeviceIDs}, fake.Calls().Slots())
}
