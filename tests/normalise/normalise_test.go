//go:build linux

// Package normalise tests that any call on any driver works or returns an error code.
package normalise

import (
	"clmux/internal/cl"
	"clmux/tests/harness"
)

var versions = []string{"1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"}

// ofVersion returns a fake driver whose table has exactly the slots of a version, followed by a guard page.
func ofVersion(name, version string) harness.Driver {
	return harness.Driver{Name: name, Version: version, Length: harness.SlotsOf(version)}
}

func nullSlots(slots ...cl.Slot) map[string]harness.Slot {
	null := map[string]harness.Slot{}
	for _, slot := range slots {
		null[slot.String()] = harness.Null
	}
	return null
}
