//go:build linux

package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

var pocl3 = harness.Driver{Name: "Portable Computing Language", File: "pocl", Version: "3.0 PoCL 3.1"}

func TestWhatServesEachSlot(t *testing.T) {
	const own = 0
	old := harness.Driver{Name: "old", Version: "1.1", Length: harness.SlotsOf("1.1")}
	for name, c := range map[string]struct {
		driver harness.Driver
		given  variables
		want   map[cl.Slot]uintptr
	}{
		"an old driver": {old, nil, map[cl.Slot]uintptr{
			cl.Flush: own, cl.GetDeviceIDs: own, cl.CreateImage: translated, cl.GetDeviceInfo: translated, cl.CreatePipe: unsupported}},
		"without translation": {old, variables{"CLMUX_TRANSLATE": "0"}, map[cl.Slot]uintptr{
			cl.CreateImage: unsupported, cl.GetDeviceInfo: own}},
		"with a device filter": {old, variables{"CLMUX_DEVICES": "type:gpu"}, map[cl.Slot]uintptr{
			cl.GetDeviceIDs: intercepted, cl.CreateContextFromType: intercepted, cl.CreateContext: own}},
		"PoCL": {pocl3, nil, map[cl.Slot]uintptr{
			cl.GetDeviceIDs: intercepted, cl.CreateImage: intercepted, cl.EnqueueWaitForEvents: translated, cl.Flush: own}},
	} {
		t.Run(name, func(t *testing.T) {
			l := loaded(t, c.given, c.driver)
			vendor := l.vendorOf(l.DefaultPlatform())
			for slot, want := range c.want {
				if want == own {
					want = vendor.Functions[slot]
				}
				assert.Equal(t, want, vendor.Dispatch[slot], slot)
			}
			assert.Equal(t, vendor.Functions[cl.GetDeviceInfo], vendor.CachedFunction(cl.GetDeviceInfo))
			assert.Equal(t, vendor.Dispatch[cl.CreateImage], vendor.CachedFunction(cl.CreateImage))
			assert.Equal(t, []uintptr{vendor.Key}, l.router.cached)
		})
	}
}

func TestEveryScreenedFunctionHasAStub(t *testing.T) {
	for _, quirk := range icd.Quirks {
		for _, slot := range quirk.Screened {
			assert.True(t, harness.API().Functions[slot].Intercept, "%s needs the flag intercept", slot)
		}
	}
}

func TestScreensKeepFatalRequestsFromTheDriver(t *testing.T) {
	l := loaded(t, nil, pocl3)
	plain, levels := inprocess.Copy(t, cl.ImageDescriptor{Width: 1}), inprocess.Copy(t, cl.ImageDescriptor{MipLevels: 1})
	samples := inprocess.Copy(t, cl.ImageDescriptor{Samples: 1})
	for _, c := range []struct {
		slot cl.Slot
		args []uint64
		want cl.Status
	}{
		{cl.CreateImage, []uint64{3: plain}, cl.Success},
		{cl.CreateImage, nil, cl.Success},
		{cl.CreateImage, []uint64{3: levels}, cl.InvalidImageDescriptor},
		{cl.CreateImageWithProperties, []uint64{4: samples}, cl.InvalidImageDescriptor},
		{cl.CreateCommandQueueWithProperties, nil, cl.Success},
		{cl.CreateCommandQueueWithProperties, []uint64{2: inprocess.Copy[uint64](t, 1, 4, cl.QueueProperties, 2, 0)}, cl.Success},
		{cl.CreateCommandQueueWithProperties, []uint64{2: inprocess.Copy[uint64](t, 1, 1, cl.QueueProperties, 5, 0)}, cl.InvalidQueueProperties},
	} {
		call := newCall(t, c.slot, c.args...)
		assert.Equal(t, c.want == cl.Success, l.Intercept(l.vendorOf(l.DefaultPlatform()), call), "%+v", c)
		assert.Equal(t, c.want, call.Status, "%+v", c)
	}
}

func TestATableMetBeforeTheDriversAreLoadedIsBoundAgain(t *testing.T) {
	driver := harness.Driver{Name: "early", Version: "1.1", Length: harness.SlotsOf("1.1"), SecondTable: true}
	fake := inprocess.Load(t, driver)
	opened, err := icd.Handshake(fake.Library, icd.Options{})
	require.NoError(t, err)
	key := *native.At[uintptr](opened.Platforms[0].Devices(cl.DeviceTypeAll)[0])

	l := newLibrary(t, nil, fake.Entry)
	l.BindTable(key)
	early := l.router.bound[key]
	l.BindTable(key)
	assert.Same(t, early, l.router.bound[key])
	assert.True(t, l.router.provisional[key])
	assert.Equal(t, unsupported, early.Dispatch[cl.CreateImage])

	l.Load(l.process)
	l.BindTable(key)
	assert.False(t, l.router.provisional[key])
	assert.Equal(t, translated, l.router.bound[key].Dispatch[cl.CreateImage])
}
