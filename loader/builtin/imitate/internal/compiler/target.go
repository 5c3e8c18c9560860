package compiler

import (
	"slices"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin/imitate/internal/shown"
)

// target is the devices of a context or a program, which share one source. They have one description, so what that hides
// is hidden on them all. What only some have is left to the real compiler.
type target struct {
	devices  []uintptr
	deviceOf func(device uint64) *shown.Device
}

// withTarget passes use the devices that a query lists, unless it fails.
func (c *Compiler) withTarget(slot cl.Slot, object, query uint64, use func(target)) {
	c.next.WithInfo(slot, func(answer []byte) {
		devices := native.ValuesIn[uintptr](answer)
		if len(devices) > 0 && !slices.ContainsFunc(devices, func(device uintptr) bool { return c.deviceOf(uint64(device)) == nil }) {
			use(target{devices, c.deviceOf})
		}
	}, object, query)
}

func (t target) first() *shown.Device { return t.deviceOf(uint64(t.devices[0])) }

func (t target) any(is func(*shown.Device) bool) bool {
	return slices.ContainsFunc(t.devices, func(device uintptr) bool { return is(t.deviceOf(uint64(device))) })
}

// differs reports whether the shown compiler is not the real one.
func (t target) differs() bool {
	return t.any(func(d *shown.Device) bool {
		return d.Version != d.Real.Version || d.Language != d.Real.Language || !slices.Equal(d.Languages, d.Real.Languages) ||
			d.IsEmbedded != d.Real.IsEmbedded || d.HasImages != d.Real.HasImages || d.HasCompiler != d.Real.HasCompiler ||
			!isSameSet(d.Extensions, d.Real.Extensions) || !isSameSet(d.Features, d.Real.Features)
	})
}

func isSameSet(a, b []string) bool {
	return !slices.ContainsFunc(a, func(name string) bool { return !slices.Contains(b, name) }) &&
		!slices.ContainsFunc(b, func(name string) bool { return !slices.Contains(a, name) })
}

func lists(traits *shown.Traits, name string) bool {
	return traits.Has(name) || slices.Contains(traits.Features, name)
}

// lists reports whether an extension or a feature is shown.
func (t target) lists(name string) bool {
	return t.any(func(d *shown.Device) bool { return lists(&d.Traits, name) })
}

// provides reports whether the described device has an extension or a feature, even if the real one lacks it.
func (t target) provides(name string) bool {
	return t.any(func(d *shown.Device) bool {
		switch name {
		case doubles:
			return d.Described.HasDoubles()
		case longs:
			return d.Described.HasLongs()
		case images:
			return d.Described.HasImages
		default:
			return lists(&d.Described, name)
		}
	})
}

func (t target) hasLanguage(version cl.Version) bool {
	return t.any(func(d *shown.Device) bool { return slices.Contains(d.Described.Languages, version) })
}

// defaultLanguage returns the version of OpenCL C for a build without -cl-std, which is the highest 1.x.
func (t target) defaultLanguage() cl.Version {
	for _, version := range [...]cl.Version{cl.Version12, cl.Version11} {
		if !t.any(func(d *shown.Device) bool { return !slices.Contains(d.Languages, version) || d.Real.Language < version }) {
			return version
		}
	}
	return cl.Version10
}

// isReallyBefore reports whether some real device is older than a version.
func (t target) isReallyBefore(version cl.Version) bool {
	return t.any(func(d *shown.Device) bool { return d.Real.Version < version })
}
