package races

import (
	"cmp"
	"math/bits"
)

// Region is a set of bytes: rows of equal width, in slices. The zero value is empty.
type Region struct {
	start, width       uint64
	rows, rowPitch     uint64
	slices, slicePitch uint64
}

// Range returns a region without gaps.
func Range(start, size uint64) Region {
	if start+size <= start {
		return Region{}
	}
	return Region{start: start, width: size, rows: 1, slices: 1}
}

// Box returns a region of size[2] slices, each with size[1] rows of size[0] bytes. It is empty if it would pass the
// last address.
func Box(start uint64, size [3]uint64, rowPitch, slicePitch uint64) Region {
	end, overflow := bits.Add64(start, size[0], 0)
	for i, pitch := range [...]uint64{rowPitch, slicePitch} {
		high, length := bits.Mul64(size[i+1]-1, pitch)
		sum, carry := bits.Add64(end, length, 0)
		end, overflow = sum, overflow|high|carry
	}
	if overflow != 0 || size[0] == 0 || size[1] == 0 || size[2] == 0 {
		return Region{}
	}
	r := Region{start, size[0], size[1], rowPitch, size[2], slicePitch}
	// Rows that touch are joined, so that a box without gaps is a range.
	for range 2 {
		if r.rows == 1 || r.rowPitch <= r.width {
			r = Region{start, r.width + (r.rows-1)*r.rowPitch, r.slices, r.slicePitch, 1, 0}
		}
	}
	if r.slices == 1 {
		r.slicePitch = 0
	}
	return r
}

// Start returns the first byte.
func (r Region) Start() uint64 { return r.start }

// At returns the same shape at another start.
func (r Region) At(start uint64) Region {
	r.start = start
	return r
}

// End returns the byte after the last.
func (r Region) End() uint64 {
	return r.start + r.width + (r.rows-1)*r.rowPitch + (r.slices-1)*r.slicePitch
}

// IsRange reports whether the region is known to have no gaps.
func (r Region) IsRange() bool { return r.rows == 1 && r.slices == 1 }

func (r Region) isEmpty() bool { return r.width == 0 }

// covers reports whether the region is known to hold all of another.
func (r Region) covers(other Region) bool {
	return r == other || r.IsRange() && r.start <= other.start && r.End() >= other.End()
}

// equals is ==, which Go does not inline for so large a struct.
func (r *Region) equals(other *Region) bool {
	return r.start == other.start && r.width == other.width && r.rows == other.rows && r.rowPitch == other.rowPitch &&
		r.slices == other.slices && r.slicePitch == other.slicePitch
}

func (r Region) compareShape(other Region) int {
	return cmp.Or(cmp.Compare(r.width, other.width), cmp.Compare(r.rows, other.rows), cmp.Compare(r.rowPitch, other.rowPitch),
		cmp.Compare(r.slices, other.slices), cmp.Compare(r.slicePitch, other.slicePitch))
}

// overlaps reports whether two regions share a byte. It gives false once the budget is spent.
func (r Region) overlaps(other Region, work *budget) bool {
	switch {
	case r.start >= other.End() || other.start >= r.End():
		return false
	case r.IsRange() && other.IsRange():
		return true
	case r.IsRange() || !other.IsRange() && other.End()-other.start > r.End()-r.start:
		r, other = other, r
	}
	if r.liesBeside(other, r.rowPitch) || r.liesBeside(other, r.slicePitch) || !work.spend() {
		return false
	}
	first, second := r.halves()
	return first.overlaps(other, work) || second.overlaps(other, work)
}

// liesBeside reports whether two regions keep to different columns when memory is cut into lines of a pitch.
func (r Region) liesBeside(other Region, pitch uint64) bool {
	if pitch == 0 {
		return false
	}
	columns := func(r Region) uint64 {
		return r.width + (r.rows-1)*(r.rowPitch%pitch) + (r.slices-1)*(r.slicePitch%pitch)
	}
	if other.start < r.start {
		r, other = other, r
	}
	distance := (other.start - r.start) % pitch
	return columns(r) <= distance && columns(other) <= pitch-distance
}

func (r Region) halves() (first, second Region) {
	first, second = r, r
	if r.slices > 1 {
		first.slices = r.slices / 2
		second.start, second.slices = r.start+first.slices*r.slicePitch, r.slices-first.slices
	} else {
		first.rows = r.rows / 2
		second.start, second.rows = r.start+first.rows*r.rowPitch, r.rows-first.rows
	}
	return first, second
}
