package observe

import (
	"bytes"

	"clmux/internal/records"
)

// These bits describe a device's driver, and are copied to the flags of its queues. They go by the platform's name,
// because trying a command to find out could wait for the program's own, and so hang it.
const (
	// eventsHoldNothing is set if an event keeps no buffer, kernel or other event alive once its command has ended.
	eventsHoldNothing = 1 << (56 + iota)
	// timingIsUnsafe is set if profiling can crash the driver.
	timingIsUnsafe
	// givesUnaskedTimes is set if the driver answers profiling queries on any queue, against the specification.
	givesUnaskedTimes
)

// noteHabits records what is known of a device's driver. An unknown one is taken to keep everything alive.
func (o *observer) noteHabits(device uint64, platformName []byte) {
	var habits uint64
	switch name, _, _ := bytes.Cut(platformName, []byte{0}); string(name) {
	case "NVIDIA CUDA", "AMD Accelerated Parallel Processing", "Portable Computing Language":
		habits = eventsHoldNothing
	case "Oclgrind":
		habits = eventsHoldNothing | givesUnaskedTimes
	case "rusticl":
		habits = givesUnaskedTimes
	case "Clover": // It crashes if threads share a queue that has profiling.
		habits = timingIsUnsafe
	}
	if known, found := o.devices.First(uintptr(device)); !found || known != habits {
		o.devices.Add(uintptr(device), []uint64{habits}, records.KeepObject)
	}
}

func (o *observer) habitsOf(device uint64) uint64 {
	habits, _ := o.devices.First(uintptr(device))
	return habits
}
