package icd

import (
	"path/filepath"
	"strings"

	"clmux/internal/cl"
)

const poclName = "Portable Computing Language"

// Quirk is a known fault of a range of one platform's releases.
type Quirk struct {
	Platform string
	// Marker precedes the release in the platform's version string.
	Marker string
	// FixedIn is the first release without the fault, or 0 if there is none.
	FixedIn cl.Version
	// Fatal slots are filled, but end the process.
	Fatal           []cl.Slot
	RacyDeviceStart bool
}

// Quirks are the known faults.
var Quirks = []Quirk{
	{Platform: poclName, Marker: "pocl ", Fatal: []cl.Slot{cl.EnqueueWaitForEvents}},
	{Platform: poclName, Marker: "pocl ", RacyDeviceStart: true},
}

func (q Quirk) appliesTo(platform *Platform) bool {
	if platform.Name != q.Platform {
		return false
	}
	release, known := cl.VersionAfter(strings.ToLower(platform.VersionText), q.Marker)
	return q.FixedIn == 0 || !known || release < q.FixedIn
}

func (v *Vendor) applyQuirks() {
	for _, quirk := range Quirks {
		for _, platform := range v.Platforms {
			if !quirk.appliesTo(platform) {
				continue
			}
			v.RacyDeviceStart = v.RacyDeviceStart || quirk.RacyDeviceStart
			for _, slot := range quirk.Fatal {
				v.Functions[slot], v.Verdicts[slot] = 0, Fatal
			}
		}
	}
}

// IsKnownCPURuntime reports whether the platform can be ranked without asking
// for its devices, which would start the driver's threads.
func (p *Platform) IsKnownCPURuntime() bool {
	library := strings.TrimPrefix(strings.ToLower(filepath.Base(p.Vendor.Driver.Path)), "lib")
	// On Windows, Intel's older GPU drivers have the CPU runtime's platform name.
	isIntelCPU := strings.HasPrefix(library, "intelocl") || p.Name == "Intel(R) OpenCL" && !strings.HasSuffix(library, ".dll")
	return isIntelCPU || p.Name == poclName || p.Name == "Oclgrind"
}
