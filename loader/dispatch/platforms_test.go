//go:build linux

package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

const untouched = 99

// listPlatforms gives clGetPlatformIDs a list of three.
func (l *library) listPlatforms(t *testing.T, capacity uint64, wantsCount bool) ([]uintptr, uint32, cl.Status) {
	list, count := inprocess.Copy[uintptr](t, untouched, untouched, untouched), inprocess.Copy[uint32](t, untouched)
	call := newCall(t, cl.GetPlatformIDs, capacity, list)
	if wantsCount {
		call.Args[2] = count
	}
	require.False(t, l.Serve(call))
	return inprocess.Read[uintptr](list, 3), inprocess.Read[uint32](count, 1)[0], call.Status
}

func TestListingPlatforms(t *testing.T) {
	one, none := loaded(t, nil, harness.Driver{Name: "only"}), loaded(t, nil)
	id := one.DefaultPlatform()
	for _, c := range []struct {
		library    *library
		capacity   uint64
		wantsCount bool
		list       []uintptr
		count      uint32
		status     cl.Status
	}{
		{one, 2, true, []uintptr{id, untouched, untouched}, 1, cl.Success},
		{one, 2, false, []uintptr{id, 0, untouched}, untouched, cl.Success},
		{one, 0, true, []uintptr{untouched, untouched, untouched}, untouched, cl.InvalidValue},
		{none, 2, true, []uintptr{0, 0, untouched}, 0, cl.PlatformNotFoundKHR},
	} {
		list, count, status := c.library.listPlatforms(t, c.capacity, c.wantsCount)
		assert.Equal(t, []any{c.list, c.count, c.status}, []any{list, count, status})
	}
}

func TestThePlatformOfContextProperties(t *testing.T) {
	l := loaded(t, nil, harness.Driver{Name: "first"}, harness.Driver{Name: "second"})
	ids, _, _ := l.listPlatforms(t, 2, true)
	alias := uintptr(inprocess.Copy(t, *native.At[uintptr](ids[1])))
	naming := func(id uintptr) uintptr { return uintptr(inprocess.Copy(t, 7, 7, cl.ContextPlatform, id, 0)) }
	for name, c := range map[string]struct {
		properties, want uintptr
		isUnknown        bool
	}{
		"no properties":   {0, ids[0], false},
		"other ones":      {uintptr(inprocess.Copy[uintptr](t, 7, cl.ContextPlatform, 0)), ids[0], false},
		"a platform":      {naming(ids[1]), ids[1], false},
		"another handle":  {naming(alias), alias, false},
		"NULL":            {naming(0), 0, false},
		"unreadable":      {naming(8), 0, true},
		"of no known key": {naming(uintptr(inprocess.Copy[uintptr](t, 1))), 0, true},
	} {
		assert.Equal(t, c.want, l.ContextPlatform(c.properties), name)
		assert.Equal(t, c.isUnknown, l.NamesUnknownPlatform(c.properties), name)
	}
}
