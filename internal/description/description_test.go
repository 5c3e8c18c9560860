package description

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sample = Description{Label: "a\t\"label\"\nend\n", Answers: []Answer{
	{Query: 0x1005, Name: "CL_DEVICE_MAX_WORK_ITEM_SIZES", Type: Sizes, Bound: AtMost, Numbers: []uint64{1 << 63, 2, 0}},
	{Query: 0x102B, Name: "CL_DEVICE_NAME", Type: String, Text: "\xff\t\n"},
}}

func TestADescriptionSurvivesItsTextAndAWarningBeforeIt(t *testing.T) {
	for _, before := range []string{"", "ERROR: ld.so: object 'a.so' cannot be preloaded\n"} {
		got, err := Decode(before + sample.Encode())
		require.NoError(t, err)
		assert.Equal(t, sample, got)
	}
}

func TestNoPartOfADescriptionPassesForTheWhole(t *testing.T) {
	text := sample.Encode()
	for length := range len(text) {
		_, err := Decode(text[:length])
		assert.Error(t, err, length)
	}
}

func TestOtherOutputIsTheReason(t *testing.T) {
	_, err := Decode("the file is empty\n")
	assert.EqualError(t, err, "the file is empty")
}
