//go:build linux

package translate_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// fakeImage is a 3D image of CL_RGBA and CL_UNSIGNED_INT8 that notes the copies made to it.
type fakeImage struct {
	fixture
	*objects
	answers info
	// tiles holds the origin, with its mip level, and the region of each copy.
	tiles [][]uintptr
	// failsAt is the number of copies that succeed, or -1 for all.
	failsAt int
}

const (
	formatQuery, mipLevelsQuery = 0x1110, 0x1119
	largestTile                 = 1 << 20
)

func newFakeImage(t *testing.T, width, height, depth uint64) *fakeImage {
	f := newFixture(t, ofVersion("2.0", cl.EnqueueFillImage))
	i := &fakeImage{fixture: f, objects: f.trackObjects(outOfOrder), failsAt: -1, answers: info{
		formatQuery: harness.Ulong(0x10DA<<32 | 0x10B5), cl.ImageElementSize: word(4), mipLevelsQuery: harness.Uint(0),
		0x1114: word(width), 0x1115: word(height), 0x1116: word(depth),
	}}
	f.On(cl.GetMemObjectInfo, func(call *inprocess.Call) { call.Answer(harness.Uint(0x10F2)) })
	f.On(cl.GetImageInfo, func(call *inprocess.Call) { call.Answer(i.answers[uint32(call.Args[1])]) })
	f.On(cl.EnqueueCopyBufferToImage, func(call *inprocess.Call) {
		if len(i.tiles) == i.failsAt {
			call.Status = cl.OutOfResources
			return
		}
		a, event := call.Args, f.newObject()
		seed, region := i.alive[a[1]], inprocess.Read[uintptr](a[5], 3)
		assert.LessOrEqual(t, len(seed), largestTile)
		assert.True(t, bytes.HasPrefix(seed, bytes.Repeat([]byte{1, 2, 3, 4}, int(region[0]*region[1]*region[2]))), "the buffer's bytes")
		i.tiles = append(i.tiles, slices.Concat(inprocess.Read[uintptr](a[4], 4), region))
		i.waits, i.copies = append(i.waits, inprocess.Read[uintptr](a[7], int(a[6]))), append(i.copies, uintptr(event))
		i.alive[event], *native.At[uintptr](uintptr(a[8])) = nil, uintptr(event)
	})
	return i
}

func (i *fakeImage) fill(origin [4]uintptr, region [3]uintptr) (cl.Status, uintptr) {
	out := inprocess.Copy[uintptr](i.t, 0)
	call, _ := i.run(cl.EnqueueFillImage, i.object, i.object, inprocess.Copy[uint32](i.t, 1, 2, 3, 4),
		inprocess.Copy(i.t, origin), inprocess.Copy(i.t, region), 2, inprocess.Copy[uintptr](i.t, 7, 8), out)
	return call.Status, inprocess.Read[uintptr](out, 1)[0]
}

func TestAnImageFillIsAChainOfBoundedCopies(t *testing.T) {
	const pixels = largestTile / 4
	i := newFakeImage(t, 1<<30, 8, 8)
	status, event := i.fill([4]uintptr{5, 1, 2, 0xBAD}, [3]uintptr{pixels + 3, 2, 1})
	require.Equal(t, cl.Success, status)
	assert.Equal(t, [][]uintptr{
		{5, 1, 2, 0, pixels, 1, 1}, {5 + pixels, 1, 2, 0, 3, 1, 1},
		{5, 2, 2, 0, pixels, 1, 1}, {5 + pixels, 2, 2, 0, 3, 1, 1},
	}, i.tiles)
	assert.Equal(t, [][]uintptr{{7, 8}, i.copies[:1], i.copies[1:2], i.copies[2:3]}, i.waits)
	assert.Equal(t, i.copies[3], event)
	assert.Len(t, i.alive, 1, "the caller's event")
}

func TestAnImageFillThatFailsLeavesNothingBehind(t *testing.T) {
	for failsAt := range 3 {
		i := newFakeImage(t, 512, 512, 3)
		i.failsAt = failsAt
		status, event := i.fill([4]uintptr{}, [3]uintptr{512, 512, 3})
		assert.Equal(t, cl.OutOfResources, status)
		assert.Zero(t, event)
		assert.Empty(t, i.alive)
	}
}

func TestAnImageFillKeepsToItsMipLevel(t *testing.T) {
	i := newFakeImage(t, 16, 8, 2)
	i.answers[mipLevelsQuery] = harness.Uint(3)
	for level, want := range []cl.Status{1: cl.Success, 2: cl.InvalidValue, 3: cl.InvalidMipLevel} {
		status, _ := i.fill([4]uintptr{3: uintptr(level)}, [3]uintptr{8, 4, 1})
		assert.Equal(t, want, status, "level %d", level)
	}
	assert.Equal(t, [][]uintptr{{0, 0, 0, 0, 8, 4, 1}, {0, 0, 0, 1, 8, 4, 1}}, i.tiles)
}

func TestAnImageOfAnUnknownFormatIsNotFilled(t *testing.T) {
	for name, answers := range map[string]info{
		"a vendor's order":  {formatQuery: harness.Ulong(0x10D2<<32 | 0x4076)},
		"too small a pixel": {cl.ImageElementSize: word(3)},
		"too large a pixel": {cl.ImageElementSize: word(32)},
	} {
		i := newFakeImage(t, 1, 1, 1)
		maps.Copy(i.answers, answers)
		status, _ := i.fill([4]uintptr{}, [3]uintptr{1, 1, 1})
		assert.Equal(t, cl.ImageFormatNotSupported, status, name)
		assert.Empty(t, i.tiles, name)
	}
}
