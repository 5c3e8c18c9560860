//go:build linux

package normalise

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func fillOnPoCL(t *testing.T, name string) harness.Result {
	return onHiddenPoCL(t, hiding{slots: []cl.Slot{cl.EnqueueFillImage}}).Run(harness.Program(t, "testdata/fillimage.c", "-lm"), name).OK()
}

func TestImageFillsOnPoCL(t *testing.T) {
	for name := range strings.FieldsSeq("regions buffer-image waits errors rounding-mode") {
		t.Run(name, func(t *testing.T) { fillOnPoCL(t, name) })
	}
}

// PoCL truncates where the specification rounds, and does not saturate a NaN or a product that overflows an int. So
// channels may differ by 1, or by anything for such a colour. Package pixel tests those cases against the specification.
func TestImageFillsGivePoCLsPixels(t *testing.T) {
	const snorm8, snorm16, unorm8, unorm16, half = 0x10D0, 0x10D1, 0x10D2, 0x10D3, 0x10DD
	widths := map[int]int{snorm8: 1, unorm8: 1, snorm16: 2, unorm16: 2, half: 2}
	result := fillOnPoCL(t, "formats")
	assert.Greater(t, result.Figure("formats"), 40)
	for _, line := range result.Lines("differs: ") {
		var order, channelType int
		var colour, ours, theirs []byte
		_, err := fmt.Sscanf(line, "%x %x %x %x %x", &order, &channelType, &colour, &ours, &theirs)
		require.NoError(t, err)
		width := widths[channelType]
		require.NotZero(t, width, "integers and floats must be equal: %s", line)

		overflows := false
		for i := 0; i < len(colour); i += 4 {
			overflows = overflows || !(math.Abs(float64(math.Float32frombits(binary.LittleEndian.Uint32(colour[i:])))) < 1<<15)
		}
		for i := 0; i < len(ours) && (!overflows || channelType == half); i += width {
			difference := int(int8(ours[i] - theirs[i]))
			if width == 2 {
				difference = int(int16(binary.LittleEndian.Uint16(ours[i:]) - binary.LittleEndian.Uint16(theirs[i:])))
			}
			assert.InDelta(t, 0, difference, 1, line)
		}
	}
}
