package icd

import (
	"path/filepath"
	"slices"
	"strings"

	"clmux/internal/cl"
)

const poclName = "Portable Computing Language"

// Quirk is a known bug in a range of releases of one platform.
type Quirk struct {
	Platform string
	// Marker precedes the release in the platform's version string.
	Marker string
	// Since is the first release with the bug.
	Since cl.Version
	// FixedIn is the first release that is not known to have the bug, or 0 if no fixed release is known.
	FixedIn cl.Version
	// Fatal lists the slots whose functions abort the process.
	Fatal []cl.Slot
	// Stubs lists the slots whose functions always fail.
	Stubs []cl.Slot
	// CheckedSlots lists the slots whose functions work, but abort on arguments that the driver does not support.
	CheckedSlots    []cl.Slot
	RacyDeviceStart bool
}

const majorRelease cl.Version = 1 << 22

// Quirks lists the known bugs, as found in the source of each release.
var Quirks = []Quirk{
	{Platform: poclName, Marker: "pocl ", FixedIn: 3 * majorRelease, Fatal: []cl.Slot{cl.CreateFromGLTexture2D, cl.CreateFromGLTexture3D, cl.CreateFromGLTexture}},
	{Platform: poclName, Marker: "pocl ", FixedIn: 4 * majorRelease, CheckedSlots: []cl.Slot{cl.CreateImage, cl.CreateImageWithProperties}},
	{Platform: poclName, Marker: "pocl ", FixedIn: 7 * majorRelease, CheckedSlots: []cl.Slot{cl.CreateCommandQueueWithProperties}},
	{Platform: poclName, Marker: "pocl ", FixedIn: 7 * majorRelease, Fatal: []cl.Slot{cl.EnqueueWaitForEvents}},
	{Platform: poclName, Marker: "pocl ", Since: 7 * majorRelease, FixedIn: 8 * majorRelease, Stubs: []cl.Slot{cl.EnqueueWaitForEvents}},
	{Platform: poclName, Marker: "pocl ", RacyDeviceStart: true},
}

// appliesTo reports whether a platform has the bug. A release number that cannot be parsed counts as the oldest.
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

// knownFault reports whether a quirk makes an entry unusable. Quirks apply only to the function that the slot held at
// the handshake, and not to one that has replaced it.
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

// IsFaulty reports whether an entry is treated as missing because of a quirk.
func (v *Vendor) IsFaulty(slot cl.Slot, entry uintptr) bool {
	_, isFaulty := v.knownFault(slot, entry)
	return isFaulty
}

// IsKnownCPURuntime reports whether the platform can be ranked without asking
// for its devices, which would start the driver's threads.
func (p *Platform) IsKnownCPURuntime() bool {
	return p.IsIntelCPURuntime() || p.Name == poclName || p.IsKnownSimulator()
}

// IsIntelCPURuntime reports whether the platform is that runtime's. It allocates nothing.
func (p *Platform) IsIntelCPURuntime() bool {
	const name = "intelocl"
	library := strings.TrimPrefix(filepath.Base(p.Vendor.Driver.Path), "lib")
	// On Windows, Intel's older GPU drivers have the CPU runtime's platform name.
	return strings.EqualFold(library[:min(len(library), len(name))], name) || p.Name == "Intel(R) OpenCL" && !strings.EqualFold(filepath.Ext(library), ".dll")
}

// IsKnownSimulator reports whether the platform imitates another device on the CPU.
func (p *Platform) IsKnownSimulator() bool {
	return p.Name == "Oclgrind" || strings.HasPrefix(p.Name, "Intel(R) FPGA Emulation")
}
