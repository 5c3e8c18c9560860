package records

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARefDoesNotFollowItsHandleToANewObject(t *testing.T) {
	var set Set
	assert.True(t, set.Ref(8).IsZero())
	set.Add(8, nil, KeepObject)
	old := set.Ref(8)
	old.Attachment().Store(42)
	assert.True(t, old.Release(nil, nil))
	assert.False(t, old.Pin())

	set.Add(8, nil, KeepObject)
	assert.False(t, old.Pin())
	assert.False(t, old.Release(nil, nil))
	assert.True(t, set.Ref(8).Pin())
	assert.EqualValues(t, 42, set.Ref(8).Attachment().Load())
}

func TestTheLastPinOfAReleasedObjectOwnsAReference(t *testing.T) {
	var set Set
	set.Add(8, nil, KeepObject)
	set.Retain(8)
	ref, taken := set.Ref(8), 0
	retain, release := func() { taken++ }, func() { taken-- }
	require.True(t, ref.Pin())
	assert.False(t, ref.Unpin(), "the program holds it")

	require.True(t, ref.Pin())
	require.True(t, ref.Pin())
	assert.False(t, ref.Release(retain, release))
	assert.Zero(t, taken)
	assert.True(t, ref.Release(retain, release))
	assert.Equal(t, 1, taken)
	assert.False(t, ref.Pin())
	assert.False(t, ref.Unpin())
	assert.True(t, ref.Unpin())
	assert.True(t, set.Ref(8).IsZero())
}

func TestAReferenceIsGivenBackIfThePinEndsMeanwhile(t *testing.T) {
	var set Set
	set.Add(8, nil, KeepObject)
	ref, taken := set.Ref(8), 0
	require.True(t, ref.Pin())
	assert.True(t, ref.Release(func() {
		taken++
		assert.False(t, ref.Unpin())
	}, func() { taken-- }))
	assert.Zero(t, taken)
	assert.True(t, set.Ref(8).IsZero())
}

func TestLeakedReferencesDoNotBecomePins(t *testing.T) {
	var set Set
	set.Add(8, nil, KeepObject)
	for range pinUnit {
		set.Retain(8)
	}
	ref := set.Ref(8)
	assert.False(t, ref.Release(nil, nil))
	assert.True(t, set.Release(8, IsGone))
	require.True(t, ref.Pin())
	assert.False(t, ref.Unpin())
	assert.Equal(t, leaked, set.Ref(8).seen.references())
}
