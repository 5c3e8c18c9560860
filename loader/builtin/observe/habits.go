package observe

import (
	"bytes"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// These bits describe a device's driver, and are copied to the flags of its queues.
const (
	// eventsHoldNothing is set if an event is known to keep no buffer or kernel alive once its command has ended.
	eventsHoldNothing = 1 << (56 + iota)
	// timingIsUnsafe is set if profiling can crash the driver.
	timingIsUnsafe
	// givesUnaskedTimes is set if the driver answers profiling queries on any queue. It is valid once wasTried is.
	givesUnaskedTimes
	wasTried
)

// noteHabits records what is known of a device's driver. An unknown driver is taken to keep everything alive.
func (o *observer) noteHabits(device uint64, platformName []byte) {
	var habits uint64
	switch name, _, _ := bytes.Cut(platformName, []byte{0}); string(name) {
	case "Portable Computing Language", "NVIDIA CUDA":
		habits = eventsHoldNothing
	case "Clover": // Its timestamps use the queue's Gallium context without a lock.
		habits = timingIsUnsafe
	}
	if known, found := o.devices.First(uintptr(device)); !found || known&^(givesUnaskedTimes|wasTried) != habits {
		o.devices.Add(uintptr(device), []uint64{habits}, records.KeepObject)
	}
}

func (o *observer) habitsOf(device uint64) uint64 {
	habits, _ := o.devices.First(uintptr(device))
	return habits
}

// tryUnaskedTimes finds out, once for a device, what a program gets if it asks for times without having turned profiling on.
// It is called when the first such queue has been made, because a later trial could have to wait for the program's commands.
func (o *observer) tryUnaskedTimes(call *observedCall) {
	context, device := call.Args[0], call.Args[1]
	habits := o.habitsOf(device)
	if habits&wasTried != 0 || o.cannotMute.Load() || o.isInCallback(call) {
		return
	}
	o.muting(func() {
		queue, _ := o.next.Invoke(cl.CreateCommandQueue, context, device, 0, 0)
		if queue == 0 {
			return
		}
		if call.count = 0; o.next.Call(cl.EnqueueMarkerWithWaitList, queue, 0, 0, uint64(native.AddressOf(&call.count))) == cl.Success && call.count != 0 {
			marker := call.count
			if o.next.Call(cl.Finish, queue) == cl.Success &&
				o.next.Call(cl.GetEventProfilingInfo, marker, cl.ProfilingEnd, 8, uint64(native.AddressOf(&call.count)), 0) == cl.Success {
				habits |= givesUnaskedTimes
			}
			o.next.Call(cl.ReleaseEvent, marker)
		}
		o.next.Call(cl.ReleaseCommandQueue, queue)
	})
	o.devices.Add(uintptr(device), []uint64{habits | wasTried}, records.KeepObject)
}
