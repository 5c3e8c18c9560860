package icd

import (
	"path/filepath"
	"slices"
	"strings"

	"clmux/internal/cl"
)

const poclName = "Portable Computing Language"

// Quirk is a known fault of a range of one platform's releases.
type Quirk struct {
	Platform string
	// Marker precedes the release in the platform's version string.
	Marker string
	// Since is the first release with the fault.
	Since cl.Version
	// FixedIn is the first release not known to have it, or 0 if every one is taken to.
	FixedIn cl.Version
	// Fatal slots are filled, but end the process.
	Fatal []cl.Slot
	// Stubs are filled, but fail whatever they are given.
	Stubs []cl.Slot
	// CheckedSlots work, but end the process for a request that the driver cannot honour.
	CheckedSlots    []cl.Slot
	RacyDeviceStart bool
}

const majorRelease cl.Version = 1 << 22

// Quirks are the known faults, as the source of each release shows them.
var Quirks = []Quirk{
	{Platform: poclName, Marker: "pocl ", FixedIn: 3 * majorRelease, Fatal: []cl.Slot{cl.CreateFromGLTexture2D, cl.CreateFromGLTexture3D}},
	{Platform: poclName, Marker: "pocl ", FixedIn: 4 * majorRelease, CheckedSlots: []cl.Slot{cl.CreateImage, cl.CreateImageWithProperties}},
	{Platform: poclName, Marker: "pocl ", FixedIn: 7 * majorRelease, CheckedSlots: []cl.Slot{cl.CreateCommandQueueWithProperties}},
	{Platform: poclName, Marker: "pocl ", FixedIn: 7 * majorRelease, Fatal: []cl.Slot{cl.EnqueueWaitForEvents}},
	{Platform: poclName, Marker: "pocl ", Since: 7 * majorRelease, FixedIn: 8 * majorRelease, Stubs: []cl.Slot{cl.EnqueueWaitForEvents}},
	{Platform: poclName, Marker: "pocl ", RacyDeviceStart: true},
}

// appliesTo takes a release that it cannot read for the oldest.
func (q *Quirk) appliesTo(platform *Platform) bool {
	if platform.Name != q.Platform {
		return false
	}
	release, _ := cl.VersionAfter(strings.ToLower(platform.VersionText), q.Marker)
	return release >= q.Since && (q.FixedIn == 0 || release < q.FixedIn)
}

func (v *Vendor) applyQuirks() {
	v.hasIntelsLayout = strings.HasPrefix(v.Platforms[0].Name, "Intel(R) ")
	for i := range Quirks {
		if quirk := &Quirks[i]; slices.ContainsFunc(v.Platforms, quirk.appliesTo) {
			v.RacyDeviceStart = v.RacyDeviceStart || quirk.RacyDeviceStart
			v.quirks = append(v.quirks, quirk)
		}
	}
}

// knownFault judges the entry that the driver came with. One that has replaced it has no known fault.
func (v *Vendor) knownFault(slot cl.Slot, entry uintptr) (verdict Verdict, isFaulty bool) {
	for _, quirk := range v.quirks {
		switch {
		case entry != v.Entries[slot]:
		case slices.Contains(quirk.Fatal, slot):
			return Fatal, true
		case slices.Contains(quirk.Stubs, slot):
			return Null, true
		}
	}
	return Present, false
}

// IsFaulty reports whether an entry is treated as missing for a known fault.
func (v *Vendor) IsFaulty(slot cl.Slot, entry uintptr) bool {
	_, isFaulty := v.knownFault(slot, entry)
	return isFaulty
}

// IsKnownCPURuntime reports whether the platform can be ranked without asking
// for its devices, which would start the driver's threads.
func (p *Platform) IsKnownCPURuntime() bool {
	library := strings.TrimPrefix(strings.ToLower(filepath.Base(p.Vendor.Driver.Path)), "lib")
	// On Windows, Intel's older GPU drivers have the CPU runtime's platform name.
	isIntelCPU := strings.HasPrefix(library, "intelocl") || p.Name == "Intel(R) OpenCL" && !strings.HasSuffix(library, ".dll")
	return isIntelCPU || p.Name == poclName || p.Name == "Oclgrind"
}
