package records

import (
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func likelyGone() Outcome { return LikelyGone }
func kept() Outcome       { return KeptByDriver }

// listOf returns nil if there is no record.
func (s *Set) listOf(handle uintptr) []uint64 {
	list, found := s.Find(handle)
	words := make([]uint64, list.Len())
	for i := range words {
		words[i] = list.Word(i)
	}
	if !found || !list.IsCurrent() {
		return nil
	}
	return words
}

func (r *record) size() int {
	if r == nil {
		return 0
	}
	size := 1
	for i := range r.children {
		size += r.children[i].Load().size()
	}
	return size
}

func (s *Set) churn(first, count uintptr, outcome func() Outcome) {
	for handle := first; handle < first+count; handle++ {
		s.Add(handle, []uint64{0}, nil)
		s.Release(handle, outcome)
	}
}

func TestHeldRecordsAgreeWithAMap(t *testing.T) {
	type object struct {
		list       []uint64
		references int
	}
	var set Set
	random, held := rand.New(rand.NewPCG(1, 2)), map[uintptr]*object{}
	for range 100_000 {
		handle := uintptr(1 + random.IntN(3000))
		switch o, step := held[handle], random.IntN(8); {
		case o == nil || step == 0:
			list := make([]uint64, random.IntN(20))
			for i := range list {
				list[i] = random.Uint64()
			}
			held[handle] = &object{list, 1}
			set.Add(handle, list, nil)
		case step == 1:
			delete(held, handle)
			set.Forget(handle)
			require.Nil(t, set.listOf(handle))
		case step < 4:
			o.references++
			set.Retain(handle)
		default:
			require.Equal(t, o.list, set.listOf(handle))
			require.True(t, set.Release(handle, likelyGone))
			if o.references--; o.references == 0 {
				delete(held, handle)
				require.False(t, set.Release(handle, likelyGone))
			}
		}
		require.Equal(t, held[handle] != nil, set.IsHeld(handle))
	}
}

func TestReleasedHandlesDoNotGrowTheSet(t *testing.T) {
	for _, outcome := range []func() Outcome{likelyGone, kept} {
		var set Set
		set.churn(1, 1_000_000, outcome)
		assert.Less(t, set.root.Load().size(), 4*Retention)
	}
	var set Set
	set.churn(1, 1000, func() Outcome { return Gone })
	assert.Equal(t, 1, set.root.Load().size())
}

func TestReleasedRecordsExpireSeparatelyForEachOutcome(t *testing.T) {
	var set Set
	set.Add(1, []uint64{7}, nil)
	set.Release(1, kept)
	set.churn(2, 100*Retention, likelyGone)
	set.churn(1<<20, Retention, kept)
	assert.Equal(t, []uint64{7}, set.listOf(1))

	set.Retain(1)
	set.churn(1<<21, 100*Retention, kept)
	assert.Equal(t, []uint64{7}, set.listOf(1))
}

func TestAListDetectsThatItsRecordWasReused(t *testing.T) {
	var set Set
	set.Add(1, []uint64{7}, nil)
	list, _ := set.Find(1)
	set.Retain(1)
	assert.True(t, list.IsCurrent())
	set.Forget(1)
	set.Add(2, []uint64{8}, nil)
	assert.False(t, list.IsCurrent())
}

func TestAHalfWrittenRecordDoesNotBlockOthers(t *testing.T) {
	var set Set
	set.Add(1, []uint64{7}, nil)
	set.acquire(1, nil)
	assert.Nil(t, set.listOf(1))
	set.Add(1, []uint64{8}, nil)
	assert.Equal(t, []uint64{8}, set.listOf(1))
}

func TestThreadsKeepTheirOwnRecords(t *testing.T) {
	const each = 5000
	var set Set
	var group sync.WaitGroup
	for thread := range uintptr(8) {
		group.Go(func() {
			for handle := thread*each + 1; handle <= (thread+1)*each; handle++ {
				set.Add(handle, []uint64{uint64(handle)}, nil)
				if handle%2 == 0 {
					set.Forget(handle)
				}
			}
		})
	}
	group.Wait()
	for handle := uintptr(1); handle < 8*each; handle += 2 {
		require.Equal(t, []uint64{uint64(handle)}, set.listOf(handle))
		require.Nil(t, set.listOf(handle+1))
	}
}
