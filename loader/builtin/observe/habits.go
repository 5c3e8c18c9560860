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
	// assumesNewestLanguage is set if a build without -cl-std gets the newest OpenCL C and not 1.2, against the specification.
	assumesNewestLanguage
)

// habitsOfPlatform takes an unknown driver to keep everything alive.
func habitsOfPlatform(name []byte) uint64 {
	switch name, _, _ = bytes.Cut(name, []byte{0}); string(name) {
	case "NVIDIA CUDA", "AMD Accelerated Parallel Processing":
		return eventsHoldNothing
	case "Portable Computing Language":
		return eventsHoldNothing | assumesNewestLanguage
	case "Oclgrind":
		return eventsHoldNothing | givesUnaskedTimes
	case "rusticl":
		return givesUnaskedTimes
	case "Clover": // It crashes if threads share a queue that has profiling.
		return timingIsUnsafe
	}
	return 0
}

// noteHabits records what is known of a device's driver.
func (o *observer) noteHabits(device uint64, platformName []byte) {
	habits := habitsOfPlatform(platformName)
	if known, found := o.devices.First(uintptr(device)); !found || known != habits {
		o.devices.Add(uintptr(device), []uint64{habits}, records.KeepObject)
	}
}

func (o *observer) habitsOf(device uint64) uint64 {
	habits, _ := o.devices.First(uintptr(device))
	return habits
}
