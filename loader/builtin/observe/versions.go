package observe

import (
	"math/bits"

	"clmux/internal/cl"
)

// versionSet holds versions whose major and minor numbers are below 8. Drivers list theirs in any order.
type versionSet uint64

func partsOf(version cl.Version) (major, minor uint32) {
	return uint32(version >> 22), uint32(version >> 12 % (1 << 10))
}

func (s *versionSet) add(version cl.Version) {
	if major, minor := partsOf(version); major < 8 && minor < 8 {
		*s |= 1 << (8*major + minor)
	}
}

// lowest must not be called on an empty set.
func (s versionSet) lowest() cl.Version {
	bit := cl.Version(bits.TrailingZeros64(uint64(s)))
	return bit/8<<22 | bit%8<<12
}

// nearest returns the lowest version that is at least the wanted one, or else the highest, or 0 if the set is empty.
func (s versionSet) nearest(wanted cl.Version) (found cl.Version) {
	for ; s != 0 && found < wanted; s &= s - 1 {
		found = s.lowest()
	}
	return found
}
