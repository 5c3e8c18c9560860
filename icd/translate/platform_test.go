//go:build linux

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

func TestOnlyASubDeviceNeedsTheDriversReferenceCount(t *testing.T) {
	d := ofVersion("1.1", cl.RetainDeviceEXT)
	d.Devices = []harness.Device{{}, {Info: map[uint32][]byte{parentEXT: harness.Ulong(0x1234)[:native.WordSize]}}}
	f := newFixture(t, d)
	devices := f.platform.Devices(cl.DeviceTypeAll)
	for device, want := range map[uintptr]cl.Status{devices[0]: cl.Success, devices[1]: cl.InvalidOperation, f.platform.ID: cl.InvalidDevice} {
		call, _ := f.run(cl.RetainDevice, uint64(device))
		assert.Equal(t, want, call.Status)
	}
	call, calls := f.run(cl.ReleaseDevice, uint64(devices[1]))
	assert.Equal(t, cl.Success, call.Status)
	assert.Equal(t, slots{cl.ReleaseDeviceEXT}, calls.Slots())
}

func TestUnloadingTheCompilerIsOnlyAHint(t *testing.T) {
	f := newFixture(t, ofVersion("1.1"))
	f.fail(cl.UnloadCompiler, cl.InvalidOperation)
	call, calls := f.run(cl.UnloadPlatformCompiler, f.object)
	assert.Equal(t, cl.Success, call.Status)
	assert.Equal(t, slots{cl.UnloadCompiler}, calls.Slots())
	f.refuses(cl.InvalidPlatform, cl.UnloadPlatformCompiler, f.newObject())
}

func TestLookUpForAPlatformAsksTheDriver(t *testing.T) {
	const slot = cl.GetExtensionFunctionAddressForPlatform
	d := ofVersion("1.1")
	d.Functions = map[string]string{"clOwn": "clFlush"}
	f := newFixture(t, d)
	name := inprocess.Copy(t, harness.Text("clOwn")...)
	call, _ := f.run(slot, f.object, name)
	assert.Equal(t, uint64(f.platform.Vendor.Entries[cl.Flush]), call.Value)
	f.refuses(cl.Success, slot, f.object, 0)
	f.refuses(cl.Success, slot, f.newObject(), name)
}
