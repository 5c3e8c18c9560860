//go:build linux

package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/dispatch"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

var pocl3 = harness.Driver{Name: "Portable Computing Language", File: "pocl", Version: "3.0 PoCL 3.1"}

var plain = harness.Driver{Name: "plain"}

// shortcutOf makes a call with no arguments on an object, and returns the shortcut that it leaves, if any.
func (l *library) shortcutOf(t *testing.T, object uintptr, slot cl.Slot) (shortcut dispatch.Shortcut, status cl.Status) {
	l.router.Forget(slot)
	call := newCall(t, slot, uint64(object))
	l.Dispatch(call, object, cl.InvalidValue)
	if len(l.router.shortcuts[slot]) > 0 {
		shortcut = l.router.shortcuts[slot][0]
	}
	return shortcut, call.Status
}

func TestWhatServesEachSlot(t *testing.T) {
	const direct, wrapped, inGo, refused = "direct", "wrapped", "in Go", "refused"
	old := harness.Driver{Name: "old", Version: "1.1", Length: harness.SlotsOf("1.1")}
	objects := func(way string) map[cl.Slot]string {
		return map[cl.Slot]string{cl.CreateBuffer: way, cl.ReleaseCommandQueue: way, cl.GetMemObjectInfo: way, cl.GetEventInfo: way, cl.GetSupportedImageFormats: way}
	}
	for name, c := range map[string]struct {
		driver harness.Driver
		given  variables
		want   map[cl.Slot]string
	}{
		"an old driver": {old, nil, map[cl.Slot]string{
			cl.Flush: direct, cl.GetDeviceIDs: direct, cl.CreateImage: inGo, cl.GetDeviceInfo: direct, cl.CreatePipe: refused}},
		"without translation": {old, variables{"CLMUX_TRANSLATE": "0"}, map[cl.Slot]string{
			cl.CreateImage: refused, cl.GetDeviceInfo: direct}},
		"with a device filter": {old, variables{"CLMUX_DEVICES": "type:gpu"}, map[cl.Slot]string{
			cl.GetDeviceIDs: inGo, cl.CreateContextFromType: inGo, cl.CreateContext: direct}},
		"PoCL": {pocl3, nil, map[cl.Slot]string{
			cl.GetDeviceIDs: inGo, cl.CreateImage: inGo, cl.EnqueueWaitForEvents: inGo, cl.Flush: direct}},
		"objects of 2.2":               {harness.Driver{Name: "fake", Version: "2.2"}, nil, objects(wrapped)},
		"objects of 2.2, untranslated": {harness.Driver{Name: "fake", Version: "2.2"}, variables{"CLMUX_TRANSLATE": "0"}, objects(direct)},
		"objects of 3.0":               {harness.Driver{Name: "fake", Version: "3.0"}, nil, objects(direct)},
	} {
		t.Run(name, func(t *testing.T) {
			l := loaded(t, c.given, c.driver)
			for slot, want := range c.want {
				shortcut, status := l.shortcutOf(t, l.DefaultPlatform(), slot)
				if want == direct || want == wrapped {
					own := functionOf(l.DefaultPlatform(), slot)
					assert.Equal(t, dispatch.Shortcut{Entry: own, Function: own, IsWrapped: want == wrapped}, shortcut, slot)
					assert.Equal(t, dispatch.KnownFunction{Function: own, IsWrapped: want == wrapped}, l.router.known[slot], slot)
				} else {
					assert.Zero(t, shortcut, slot)
					assert.Equal(t, want == refused, status == cl.InvalidOperation, slot)
				}
			}
		})
	}
}

func TestAFunctionThatTwoPlatformsTreatDifferentlyIsKnownOnlyWithItsTable(t *testing.T) {
	l := loaded(t, nil, harness.Driver{Name: "new", Siblings: []harness.Driver{{Name: "old", Version: "1.2"}}})
	ids, _, _ := l.listPlatforms(t, 2, true)
	for i, id := range ids[:2] {
		own := functionOf(id, cl.GetEventInfo)
		shortcut, _ := l.shortcutOf(t, id, cl.GetEventInfo)
		assert.Equal(t, dispatch.Shortcut{Table: *native.At[uintptr](id), Entry: own, Function: own, IsWrapped: i == 1}, shortcut)
		assert.NotContains(t, l.router.known, cl.GetEventInfo)
		l.shortcutOf(t, id, cl.Flush)
		assert.Contains(t, l.router.known, cl.Flush)
	}
}

func TestAFunctionOfICD2IsKnownEvenWhereItsDispatchDataHoldsARoute(t *testing.T) {
	l := loaded(t, nil, harness.Driver{Name: "new", ICD: harness.ICD2})
	own, data := functionOf(l.DefaultPlatform(), cl.GetDeviceInfo), *native.At[uintptr](l.DefaultPlatform() + native.WordSize)
	shortcut, _ := l.shortcutOf(t, l.DefaultPlatform(), cl.GetDeviceInfo)
	assert.Equal(t, dispatch.Shortcut{Table: data, Entry: route, Function: own}, shortcut)
	assert.Equal(t, own, l.router.known[cl.GetDeviceInfo].Function)
}

func TestEveryFunctionWithAnArgumentCheckIsMarkedAsIntercepted(t *testing.T) {
	for _, quirk := range icd.Quirks {
		for _, slot := range quirk.CheckedSlots {
			assert.True(t, harness.API().Functions[slot].Intercept, "%s needs the flag intercept", slot)
		}
	}
}

func TestArgumentChecksKeepFatalRequestsFromTheDriver(t *testing.T) {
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
		assert.Equal(t, c.want == cl.Success, l.forwards(call), "%+v", c)
		assert.Equal(t, c.want, call.Status, "%+v", c)
	}
}

func TestAnObjectMetBeforeTheDriversAreLoadedLeavesNothingBehind(t *testing.T) {
	fake := inprocess.Load(t, harness.Driver{Name: "early", Version: "1.1", Length: harness.SlotsOf("1.1"), SecondTable: true})
	opened, err := icd.Handshake(fake.Library, icd.Options{})
	require.NoError(t, err)
	device := opened.Platforms[0].Devices(cl.DeviceTypeAll)[0]

	l := newLibrary(t, nil, fake.Entry)
	assert.True(t, l.forwards(newCall(t, cl.GetEventInfo, uint64(device))))
	assert.Empty(t, l.router.shortcuts)
	_, status := l.shortcutOf(t, device, cl.RetainDevice)
	assert.Equal(t, cl.InvalidOperation, status)

	l.Load(l.process)
	_, status = l.shortcutOf(t, device, cl.RetainDevice)
	assert.Equal(t, cl.Success, status)
}
