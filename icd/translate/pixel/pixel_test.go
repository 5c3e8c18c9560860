package pixel

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func floats(r, g, b, a float32) [4]uint32 {
	return [4]uint32{math.Float32bits(r), math.Float32bits(g), math.Float32bits(b), math.Float32bits(a)}
}

func signed(r, g, b, a int32) [4]uint32 { return [4]uint32{uint32(r), uint32(g), uint32(b), uint32(a)} }

func encoded(f Format, colour [4]uint32) string {
	var out [MaxSize]byte
	return hex.EncodeToString(out[:f.Encode(colour, &out)])
}

func TestEachOrderStoresItsChannels(t *testing.T) {
	for order, want := range map[uint32]string{
		orderR: "01", orderRx: "01", orderIntensity: "01", orderLuminance: "01", orderDepth: "01", orderA: "04",
		orderRG: "0102", orderRGx: "0102", orderRA: "0104", orderRGB: "010203", orderRGBx: "010203",
		orderRGBA: "01020304", orderBGRA: "03020104", orderARGB: "04010203", orderABGR: "04030201",
	} {
		assert.Equal(t, want, encoded(Format{order, unsigned8}, [4]uint32{1, 2, 3, 4}), "%#x", order)
	}
}

func TestKnownPixels(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	ramp, large := floats(1, 0.5, 0, 0.25), [4]uint32{1, 1 << 31, 255, 1 << 16}
	for name, c := range map[string]struct {
		format Format
		colour [4]uint32
		want   string
	}{
		"unorm limits":    {Format{orderRGBA, unorm8}, floats(nan, inf, -inf, 0.5), "00ff0080"},
		"snorm limits":    {Format{orderRGBA, snorm8}, floats(nan, inf, -2, -1), "007f8081"},
		"half limits":     {Format{orderRGBA, float16}, floats(nan, 65520, -65519, 1e-10), "007e007cfffb0000"},
		"signed limits":   {Format{orderRGBA, signed8}, signed(-129, 128, -1, 5), "807fff05"},
		"signed 16":       {Format{orderRG, signed16}, signed(math.MinInt32, math.MaxInt32, 0, 0), "0080ff7f"},
		"unsigned limits": {Format{orderRGBA, unsigned16}, large, "0100ffffff00ffff"},
		"signalling NaN":  {Format{orderR, float32Bits}, [4]uint32{0x7F800001}, "0100807f"},
		"depth":           {Format{orderDepth, unorm16}, ramp, "ffff"},
		"sRGB":            {Format{orderSRGB, unorm8}, ramp, "ffbc00"},
		"linear alpha":    {Format{orderSBGRA, unorm8}, ramp, "00bcff40"},
		"565":             {Format{orderRGB, unorm565}, ramp, "00fc"},
		"555":             {Format{orderRGBx, unorm555}, ramp, "007e"},
		"101010":          {Format{orderRGB, unorm101010}, ramp, "0000f83f"},
		"101010_2":        {Format{orderRGBA, unorm1010102}, ramp, "0100e0ff"},
		"2_101010":        {Format{orderABGR, unorm2101010}, ramp, "ff030840"},
		"unorm 10x6":      {Format{orderRG, unorm10x6}, ramp, "c0ff0080"},
		"unorm 12x4":      {Format{orderRG, unorm12x4}, ramp, "f0ff0080"},
		"unorm 14x2":      {Format{orderRG, unorm14x2}, ramp, "fcff0080"},
		"unsigned 10x6":   {Format{orderRG, unsigned10x6}, large, "4000c0ff"},
		"unsigned 12x4":   {Format{orderRG, unsigned12x4}, large, "1000f0ff"},
		"unsigned 14x2":   {Format{orderRG, unsigned14x2}, large, "0400fcff"},
		"depth-stencil":   {Format{0x10BE, float32Bits}, ramp, ""},
		"raw":             {Format{orderR, 0x10E3}, large, ""},
		"565 with alpha":  {Format{orderRGBA, unorm565}, ramp, ""},
		"sRGB of floats":  {Format{orderSRGBA, float32Bits}, ramp, ""},
	} {
		assert.Equal(t, c.want, encoded(c.format, c.colour), name)
	}
	assert.Equal(t, []uint32{0x10C3, 0x10E5, 0x10EA}, []uint32{orderABGR, unorm2101010, unorm14x2}, "the values in CL/cl_ext.h")
}

// eachFloat visits random bit patterns, numbers around the normalised range, and the neighbours of ties.
func eachFloat(largest float32, visit func(bits uint32, value float32)) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		tie := math.Float32bits((float32(random.IntN(int(largest))) + 0.5) / largest)
		for _, bits := range []uint32{random.Uint32(), math.Float32bits(random.Float32()*2.2 - 1.1), tie - 1, tie, tie + 1, tie | signBit} {
			visit(bits, math.Float32frombits(bits))
		}
	}
}

func TestNormalisedValuesFollowTheSpecificationsFormula(t *testing.T) {
	formula := func(value, lowest, largest float32) uint32 {
		if math.IsNaN(float64(value)) {
			return 0
		}
		return uint32(int32(math.RoundToEven(float64(min(max(value*largest, lowest), largest)))))
	}
	for _, width := range []int{2, 5, 6, 8, 10, 12, 14, 16} {
		largest, signedLargest := float32(int(1)<<width-1), float32(int(1)<<(width-1)-1)
		eachFloat(largest, func(bits uint32, value float32) {
			if got, want := toUnorm(bits, width), formula(value, 0, largest); got != want {
				require.Equal(t, want, got, "unorm%d of %#x", width, bits)
			}
		})
		eachFloat(signedLargest, func(bits uint32, value float32) {
			if got, want := toSnorm(bits, width), formula(value, -signedLargest-1, signedLargest); got != want {
				require.Equal(t, want, got, "snorm%d of %#x", width, bits)
			}
		})
	}
}

func TestSRGBGivesTheNearestCode(t *testing.T) {
	formula := func(c float64) float64 {
		switch {
		case !(c > 0):
			return 0
		case c < 0.0031308:
			return 255 * 12.92 * c
		default:
			return 255 * (1.055*math.Pow(min(c, 1), 1/2.4) - 0.055)
		}
	}
	check := func(bits uint32, value float32) {
		if got, want := float64(toSRGB(bits)), formula(float64(value)); math.Abs(got-want) > 0.50001 {
			require.Failf(t, "wrong code", "%#x gives %v, not %v", bits, got, want)
		}
	}
	eachFloat(4095, check)
	for bits := uint32(0); bits <= one; bits += 1 << 14 {
		check(bits, math.Float32frombits(bits))
	}
}

func TestEveryHalfSurvivesAndEveryTieRoundsToEven(t *testing.T) {
	floatOf := func(half uint32) float32 {
		if half < 0x400 {
			return float32(math.Ldexp(float64(half), -24))
		}
		return float32(math.Ldexp(float64(half&0x3FF|0x400), int(half>>10)-25))
	}
	for half := range uint32(0x7C00) {
		exact, tie := math.Float32bits(floatOf(half)), math.Float32bits((floatOf(half)+floatOf(half+1))/2)
		got := [...]uint32{toHalf(exact), toHalf(exact | signBit), toHalf(tie - 1), toHalf(tie), toHalf(tie + 1)}
		if want := [...]uint32{half, half | 0x8000, half, half + half&1, half + 1}; got != want {
			require.Equal(t, want, got, "%#x", half)
		}
	}
	assert.Equal(t, []uint32{0x7C00, 0xFE00}, []uint32{toHalf(infinity), toHalf(0xFF800001)})
}
