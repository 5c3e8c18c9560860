package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Device is a device on which a process ran commands.
type Device struct {
	Name     string `json:"name"`
	Process  int    `json:"pid"`
	Commands int64  `json:"commands"`
	// Busy is the time in which at least one command ran. Share is Busy as a fraction of the process's Length.
	Busy  time.Duration `json:"busy_ns"`
	Share float64       `json:"share"`
	// PeakMemory counts only the contexts that have no other device.
	PeakMemory uint64 `json:"peak_memory_bytes"`

	handle, platform       uint64
	version, driverVersion string
	identity               deviceIdentity
	memory                 memoryUse
	number                 int
	limits                 map[uint64][]uint64
	// offset is added to a time on the device's clock to give a time on the process's.
	offset time.Duration
	// spans are the most recent busy intervals, sorted and disjoint. Older ones are dropped, and stay counted in Busy.
	spans []span
}

type span struct{ start, end uint64 }

func (r *replay) device(handle uint64) *Device {
	if r.devices[handle] == nil && len(r.devices) >= maxListed {
		handle = 0
	}
	if r.devices[handle] == nil {
		r.devices[handle] = &Device{Name: "an unnamed device", Process: r.process.ID, handle: handle, number: len(r.devices), limits: map[uint64][]uint64{}}
	}
	return r.devices[handle]
}

// deviceOf takes nil for a queue that is not known, as when a forked child uses its parent's.
func (r *replay) deviceOf(queue *Queue) *Device {
	if queue == nil {
		return r.device(0)
	}
	return queue.Device
}

func (d *Device) limit(query uint64) uint64 {
	if len(d.limits[query]) == 0 {
		return 0
	}
	return d.limits[query][0]
}

// updateClockOffset returns the clock offset to use for a command whose enqueue call ran from begin to end. The
// device's CL_PROFILING_COMMAND_QUEUED time must fall within that call, so the offset is adjusted by the least amount
// that puts it there. This also corrects for drift between the clocks.
func (d *Device) updateClockOffset(begin, end time.Duration, queued, start uint64) time.Duration {
	if queued == 0 || queued > start {
		// With no valid queued time, it is known only that the command started after its call began.
		queued, end = start, max(begin, time.Duration(start)+d.offset)
	}
	if d.Commands == 0 {
		end = begin
	}
	d.offset = min(max(d.offset, begin-time.Duration(queued)), end-time.Duration(queued))
	return d.offset
}

func (d *Device) addBusy(start, end uint64) {
	const maxSpans = 1 << 14
	d.Commands++
	first := len(d.spans)
	if first > 0 && d.spans[first-1].end >= start {
		first, _ = slices.BinarySearchFunc(d.spans, start, func(s span, start uint64) int { return cmp.Compare(s.end, start) })
	}
	last := first
	for ; last < len(d.spans) && d.spans[last].start <= end; last++ {
		joined := d.spans[last]
		start, end, d.Busy = min(start, joined.start), max(end, joined.end), d.Busy-time.Duration(joined.end-joined.start)
	}
	d.Busy += time.Duration(end - start)
	if d.spans = slices.Replace(d.spans, first, last, span{start, end}); len(d.spans) == maxSpans {
		d.spans = slices.Delete(d.spans, 0, maxSpans/2)
	}
}

func (r *replay) finishDevices() {
	for _, device := range slices.SortedFunc(maps.Values(r.devices), func(a, b *Device) int { return a.number - b.number }) {
		r.addDriverOf(device)
		if device.spans = nil; device.Commands > 0 {
			device.Share, device.PeakMemory = float64(device.Busy)/float64(max(r.process.Length, device.Busy, 1)), device.memory.peak
			r.identityOf(device)
			r.report.Devices = append(r.report.Devices, device)
		}
	}
}
