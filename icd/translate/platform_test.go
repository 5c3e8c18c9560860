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
	const parentEXT = 0x4054
	d := ofVersion("1.1", cl.RetainDeviceEXT)
	d.Devices = []harness.Device{{}, {Info: map[uint32][]byte{parentEXT: harness.Ulong(0x1234)[:native.WordSize]}}}
	r := newFixture(t, d)
	devices := r.platform.Devices(cl.DeviceTypeAll)
	for device, want := range map[uintptr]cl.Status{devices[0]: cl.Success, devices[1]: cl.InvalidOperation, r.platform.ID: cl.InvalidDevice} {
		call, _ := r.run(cl.RetainDevice, uint64(device))
		assert.Equal(t, want, call.Status)
	}
	call, calls := r.run(cl.ReleaseDevice, uint64(devices[1]))
	assert.Equal(t, cl.Success, call.Status)
	assert.Equal(t, slots{cl.ReleaseDeviceEXT}, calls.Slots())
}

func TestUnloadingTheCompilerIsOnlyAHint(t *testing.T) {
	r := newFixture(t, ofVersion("1.1"))
	r.fail(cl.UnloadCompiler, cl.InvalidOperation)
	call, calls := r.run(cl.UnloadPlatformCompiler, r.object)
	assert.Equal(t, cl.Success, call.Status)
	assert.Equal(t, slots{cl.UnloadCompiler}, calls.Slots())
	r.refuses(cl.InvalidPlatform, cl.UnloadPlatformCompiler, r.newObject())
}

func TestLookUpForAPlatformAsksTheDriver(t *testing.T) {
	const slot = cl.GetExtensionFunctionAddressForPlatform
	d := ofVersion("1.1")
	d.Functions = map[string]string{"clOwn": "clFlush"}
	r := newFixture(t, d)
	name := inprocess.Copy(t, harness.Text("clOwn")...)
	call, _ := r.run(slot, r.object, name)
	assert.Equal(t, uint64(r.platform.Vendor.Entries[cl.Flush]), call.Value)
	r.refuses(cl.Success, slot, r.object, 0)
	r.refuses(cl.Success, slot, r.newObject(), name)
}
