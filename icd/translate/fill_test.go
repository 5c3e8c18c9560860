//go:build linux

package translate_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/tests/inprocess"
)

func TestAFillWritesItsRegionByAChainOfCopies(t *testing.T) {
	const offset, margin, seed = 128, 4, 64 << 10
	pattern := []byte("abcd")
	for size, copies := range map[int]int{0: 1, 4: 1, 260: 1, seed: 1, seed + 4: 2, 5 * seed: 4} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			f := newFixture(t, ofVersion("1.1"))
			o, target, out := f.trackObjects(outOfOrder), f.newObject(), inprocess.Copy[uintptr](t, 0)
			o.alive[target] = make([]byte, offset+size+margin)

			call, _ := f.run(cl.EnqueueFillBuffer, f.object, target, inprocess.Copy(t, pattern...), 4, offset, uint64(size), 2, inprocess.Copy[uintptr](t, 7, 8), out)
			require.Equal(t, cl.Success, call.Status)
			want := slices.Concat(make([]byte, offset), bytes.Repeat(pattern, size/4), make([]byte, margin))
			assert.True(t, bytes.Equal(want, o.alive[target]), "the buffer's bytes")
			require.Len(t, o.copies, copies)
			assert.Equal(t, []uintptr{7, 8}, o.waits[0])
			for i, wait := range o.waits[1:] {
				assert.Equal(t, o.copies[i:i+1], wait, "each copy waits for the one before")
			}
			assert.Equal(t, o.copies[copies-1:], inprocess.Read[uintptr](out, 1))
			assert.Len(t, o.alive, 2, "the target and the caller's event")
		})
	}
}

func TestABadFillWritesNothing(t *testing.T) {
	f := newFixture(t, ofVersion("1.1"))
	o, target, pattern := f.trackObjects(0), f.newObject(), inprocess.Copy(t, make([]byte, 256)...)
	o.alive[target] = make([]byte, 768)
	for name, bad := range map[string]args{
		"no pattern":          {0, 4, 0, 4},
		"an empty pattern":    {pattern, 0, 0, 0},
		"a pattern of 3":      {pattern, 3, 0, 12},
		"a pattern of 256":    {pattern, 256, 0, 256},
		"an unaligned offset": {pattern, 4, 2, 4},
		"an unaligned size":   {pattern, 4, 0, 6},
		"an end too far":      {pattern, 4, 4, 768},
		"a start too far":     {pattern, 4, 772, 0},
	} {
		call, calls := f.run(cl.EnqueueFillBuffer, append(args{f.object, target}, bad...)...)
		assert.Equal(t, cl.InvalidValue, call.Status, name)
		assert.Empty(t, commands(calls), name)
	}
	f.refuses(cl.InvalidMemObject, cl.EnqueueFillBuffer, f.object, 0, pattern, 4, 0, 4)
}
