//go:build linux

package dispatch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

func TestFilteredDevices(t *testing.T) {
	fake := inprocess.Load(t, harness.Driver{Name: "mixed", Devices: []harness.Device{{Name: "no"}, {Name: "yes"}, {Name: "yes", Type: harness.CPU}}})
	l := newLibrary(t, variables{"CLMUX_DEVICES": "name:yes"}, fake.Entry)
	l.Load(l.process)
	platform := l.DefaultPlatform()
	driver, err := icd.Handshake(fake.Library, icd.Options{})
	require.NoError(t, err)
	all := driver.Platforms[0].Devices(cl.DeviceTypeAll)

	for _, c := range []struct {
		kind, capacity uint64
		list           []uintptr
		count          uint32
		status         cl.Status
	}{
		{cl.DeviceTypeAll, 2, all[1:], 2, cl.Success},
		{cl.DeviceTypeAll, 1, []uintptr{all[1], 0}, 2, cl.Success},
		{cl.DeviceTypeDefault, 2, []uintptr{all[1], 0}, 1, cl.Success},
		{cl.DeviceTypeCPU, 2, []uintptr{all[2], 0}, 1, cl.Success},
		{cl.DeviceTypeAccelerator, 2, []uintptr{0, 0}, 0, cl.DeviceNotFound},
		{1 << 5, 2, []uintptr{0, 0}, untouched, cl.InvalidDeviceType},
		{cl.DeviceTypeAll, 0, []uintptr{0, 0}, untouched, cl.InvalidValue},
	} {
		list, count := inprocess.Copy[uintptr](t, 0, 0), inprocess.Copy[uint32](t, untouched)
		call := newCall(t, cl.GetDeviceIDs, uint64(platform), c.kind, c.capacity, list, count)
		require.False(t, l.forwards(call))
		assert.Equal(t, []any{c.list, c.count, c.status}, []any{inprocess.Read[uintptr](list, 2), inprocess.Read[uint32](count, 1)[0], call.Status})
	}

	assert.True(t, l.forwards(newCall(t, cl.CreateImage)), "a filter leaves other calls to the driver")

	l.router.stubs.Routes[cl.CreateContext] = functionOf(platform, cl.CreateContext)
	for status, context := range map[cl.Status]uint64{cl.Success: 42, cl.OutOfResources: 0} {
		var given []uintptr
		fake.On(cl.CreateContext, func(call *inprocess.Call) {
			given, call.Value, call.Status = inprocess.Read[uintptr](call.Args[2], int(call.Args[1])), uintptr(context), status
		})
		call := newCall(t, cl.CreateContextFromType, 0, cl.DeviceTypeAll)
		require.False(t, l.forwards(call))
		assert.Equal(t, []any{all[1:], context, status}, []any{given, call.Value, call.Status})
	}
}

func TestOneThreadStartsPoCLsDevicesWhileAnotherWaits(t *testing.T) {
	fake := inprocess.Load(t, pocl3)
	l := newLibrary(t, nil, fake.Entry)
	l.Load(l.process)
	platform := l.DefaultPlatform()
	call := newCall(t, cl.GetDeviceIDs, uint64(platform))
	fake.Calls()
	fake.On(cl.GetDeviceIDs, func(*inprocess.Call) {
		l.threads.current++
		assert.True(t, l.forwards(newCall(t, cl.CreateContextFromType)))
	})
	assert.True(t, l.forwards(call))
	assert.True(t, l.forwards(call))
	assert.Equal(t, []cl.Slot{cl.GetDeviceIDs}, fake.Calls().Slots())
	assert.Equal(t, time.Second, l.threads.now, "the wait for an idle thread")
}
