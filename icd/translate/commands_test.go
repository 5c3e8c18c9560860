//go:build linux

package translate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// objects tracks the buffers and events that the fake driver creates and releases.
type objects struct {
	// alive holds each buffer's bytes, and nil for an event.
	alive map[uint64][]byte
	// For each clEnqueueCopyBuffer call, waits holds its wait list and copies holds its event.
	waits  [][]uintptr
	copies []uintptr
}

func (f fixture) word(value uint64) []byte {
	return inprocess.Read[byte](inprocess.Copy(f.t, uintptr(value)), int(native.WordSize))
}

// newObject returns a new handle that belongs to the fake driver.
func (f fixture) newObject() uint64 {
	return inprocess.Copy(f.t, inprocess.Read[uintptr](f.object, 3)...)
}

func (f fixture) trackObjects(queueBits uint64) *objects {
	const queueContext, memType = 0x1090, 0x1100
	o := &objects{alive: map[uint64][]byte{}}
	newEvent := func(out uint64) uintptr {
		if out == 0 {
			return 0
		}
		event := f.newObject()
		o.alive[event], *native.At[uintptr](uintptr(out)) = nil, uintptr(event)
		return uintptr(event)
	}
	release := func(call *inprocess.Call) {
		assert.Contains(f.t, o.alive, call.Args[0])
		delete(o.alive, call.Args[0])
	}
	f.On(cl.ReleaseEvent, release)
	f.On(cl.ReleaseMemObject, release)
	f.On(cl.EnqueueMarker, func(call *inprocess.Call) { newEvent(call.Args[1]) })
	f.On(cl.CreateBuffer, func(call *inprocess.Call) {
		call.Value = uintptr(f.newObject())
		o.alive[uint64(call.Value)] = inprocess.Read[byte](call.Args[3], int(call.Args[2]))
	})
	f.On(cl.EnqueueCopyBuffer, func(call *inprocess.Call) {
		a := call.Args
		copy(o.alive[a[2]][a[4]:], o.alive[a[1]][a[3]:a[3]+a[5]])
		o.waits = append(o.waits, inprocess.Read[uintptr](a[7], int(a[6])))
		o.copies = append(o.copies, newEvent(a[8]))
	})
	f.On(cl.GetCommandQueueInfo, func(call *inprocess.Call) {
		call.Answer(map[uint64][]byte{queueContext: f.word(f.object), queueProperties: harness.Ulong(queueBits)}[call.Args[1]])
	})
	f.On(cl.GetMemObjectInfo, func(call *inprocess.Call) {
		if call.Args[1] == memType {
			call.Answer(harness.Uint(buffer))
		} else {
			call.Answer(f.word(uint64(len(o.alive[call.Args[0]]))))
		}
	})
	return o
}

func commands(calls inprocess.Calls) slots {
	return slices.DeleteFunc(calls.Slots(), func(slot cl.Slot) bool { return !strings.HasPrefix(slot.String(), "clEnqueue") })
}

func TestOldCommandsOnANewDriver(t *testing.T) {
	f := newFixture(t, ofVersion("3.0", cl.EnqueueTask, cl.EnqueueMarker, cl.EnqueueBarrier, cl.EnqueueWaitForEvents))
	queue, events := f.object, inprocess.Copy[uintptr](t, 1, 0)

	_, calls := f.run(cl.EnqueueTask, queue, 0x20, 1, events, 0x40)
	require.Equal(t, slots{cl.EnqueueNDRangeKernel}, calls.Slots())
	got := calls[0].Args
	assert.Equal(t, args{queue, 0x20, 1, 0, got[4], got[5], 1, events, 0x40}, got)
	assert.Equal(t, []uintptr{1, 1}, append(inprocess.Read[uintptr](got[4], 1), inprocess.Read[uintptr](got[5], 1)...))

	_, calls = f.run(cl.EnqueueMarker, queue, 0x40)
	assert.Equal(t, []args{{queue, 0, 0, 0x40}}, calls.Of(cl.EnqueueMarkerWithWaitList))
	_, calls = f.run(cl.EnqueueBarrier, queue)
	assert.Equal(t, []args{{queue, 0, 0, 0}}, calls.Of(cl.EnqueueBarrierWithWaitList))

	f.fail(cl.EnqueueBarrierWithWaitList, cl.InvalidEventWaitList)
	call, calls := f.run(cl.EnqueueWaitForEvents, queue, 1, events)
	assert.Equal(t, []args{{queue, 1, events, 0}}, calls.Of(cl.EnqueueBarrierWithWaitList))
	assert.Equal(t, cl.InvalidEvent, call.Status)

	f.refuses(cl.InvalidValue, cl.EnqueueMarker, queue, 0)
	f.refuses(cl.InvalidValue, cl.EnqueueWaitForEvents, queue, 0, events)
	f.refuses(cl.InvalidEvent, cl.EnqueueWaitForEvents, queue, 2, events)
}

func TestMarkersAndBarriersOnAnOldDriver(t *testing.T) {
	const marker, barrier = cl.EnqueueMarkerWithWaitList, cl.EnqueueBarrierWithWaitList
	const oldMarker, oldBarrier, wait, noOp = cl.EnqueueMarker, cl.EnqueueBarrier, cl.EnqueueWaitForEvents, cl.EnqueueCopyBuffer
	for _, c := range []struct {
		slot               cl.Slot
		bits, count, event uint64
		want               slots
	}{
		{marker, 0, 0, 0, slots{}},
		{marker, 0, 0, 1, slots{oldMarker}},
		{marker, 0, 1, 0, slots{wait}},
		{marker, 0, 1, 1, slots{wait, oldMarker}},
		{marker, outOfOrder, 1, 1, slots{noOp}},
		{barrier, 0, 0, 0, slots{oldBarrier}},
		{barrier, 0, 0, 1, slots{oldMarker, oldBarrier}},
		{barrier, 0, 1, 0, slots{wait}},
		{barrier, 0, 1, 1, slots{wait, oldMarker, wait}},
		{barrier, outOfOrder, 1, 1, slots{noOp, wait}},
	} {
		t.Run(fmt.Sprintf("%v of %d events, bits %d, giving %d", c.slot, c.count, c.bits, c.event), func(t *testing.T) {
			f := newFixture(t, ofVersion("1.1"))
			o, out := f.trackObjects(c.bits), inprocess.Copy[uintptr](t, 0)
			call, calls := f.run(c.slot, f.object, c.count, c.count*inprocess.Copy[uintptr](t, 1), c.event*out)
			assert.Equal(t, cl.Success, call.Status)
			assert.Equal(t, c.want, commands(calls))
			left := map[uint64][]byte{}
			if c.event != 0 {
				left[uint64(inprocess.Read[uintptr](out, 1)[0])] = nil
			}
			assert.Equal(t, left, o.alive, "only the caller's event is left")
		})
	}
}

func TestABadWaitListReachesNoDriver(t *testing.T) {
	f := newFixture(t, ofVersion("1.1"))
	for _, list := range []args{{1, 0}, {0, inprocess.Copy[uintptr](t, 1)}, {2, inprocess.Copy[uintptr](t, 1, 0)}} {
		f.refuses(cl.InvalidEventWaitList, cl.EnqueueMarkerWithWaitList, f.object, list[0], list[1], 0)
		f.refuses(cl.InvalidEventWaitList, cl.EnqueueBarrierWithWaitList, f.object, list[0], list[1], 0)
		f.refuses(cl.InvalidEventWaitList, cl.EnqueueFillBuffer, f.object, f.object, host, 1, 0, 1, list[0], list[1], 0)
	}
}

func TestABarrierThatFailsReleasesItsMarker(t *testing.T) {
	f := newFixture(t, ofVersion("1.1"))
	o, out := f.trackObjects(0), inprocess.Copy[uintptr](t, 0)
	f.fail(cl.EnqueueBarrier, cl.OutOfResources)
	call, _ := f.run(cl.EnqueueBarrierWithWaitList, f.object, 0, 0, out)
	assert.Equal(t, cl.OutOfResources, call.Status)
	assert.Empty(t, o.alive)
	assert.Zero(t, inprocess.Read[uintptr](out, 1)[0])
}
