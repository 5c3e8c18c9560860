package pixel

import "math/bits"

// The functions here take the bits of a float, and use only integers. Floating-point instructions would follow the
// host's rounding mode, set its exception flags, and trap on a NaN if it has asked for that.

const (
	signBit  = 1 << 31
	one      = 0x3F800000
	two      = 0x40000000
	infinity = 0x7F800000
	// precision is the number of significant bits in a float.
	precision = 24
)

func isNaN(float uint32) bool { return float&^signBit > infinity }

// split returns the magnitude of a finite float as significand / 2^scale.
func split(float uint32) (significand uint64, scale int) {
	const leadingBit = 1 << (precision - 1)
	exponent, fraction := int(float&^signBit/leadingBit), uint64(float%leadingBit)
	if exponent == 0 {
		return fraction, 149
	}
	return leadingBit | fraction, 150 - exponent
}

// round returns value / 2^shift, rounded to nearest even. value must be below 2^62.
func round(value uint64, shift int) uint64 {
	switch {
	case shift == 0:
		return value
	case shift > 62:
		return 0
	default:
		return (value + 1<<(shift-1) - 1 + value>>shift&1) >> shift
	}
}

// scaled returns the magnitude of a float, limited to 2, times factor. As in the specification's formula, the product
// is rounded first to a float and then to an integer. A NaN gives 0.
func scaled(float, factor uint32) uint32 {
	if isNaN(float) {
		return 0
	}
	significand, scale := split(min(float&^signBit, two))
	product := significand * uint64(factor)
	excess := max(bits.Len64(product)-precision, 0)
	return uint32(round(round(product, excess), scale-excess))
}

func toUnorm(float uint32, width int) uint32 {
	if float&signBit != 0 {
		return 0
	}
	largest := uint32(1)<<width - 1
	return min(scaled(float, largest), largest)
}

func toSnorm(float uint32, width int) uint32 {
	value := int32(scaled(float, 1<<(width-1)-1))
	if float&signBit != 0 {
		value = -value
	}
	return saturate(value, width)
}

func saturate(value int32, width int) uint32 {
	return uint32(min(max(value, -1<<(width-1)), 1<<(width-1)-1))
}

func toHalf(float uint32) uint32 {
	const (
		halfInfinity, quietNaN = 0x7C00, 0x7E00
		dropped                = 13               // bits of the fraction that a half lacks
		rebias                 = (127 - 15) << 23 // the difference between the exponents' biases
		smallestNormal         = rebias + 1<<23   // 2^-14
		subnormalScale         = 24               // the smallest half is 2^-24
	)
	sign, magnitude := float&signBit>>16, float&^signBit
	switch {
	case isNaN(float):
		return sign | quietNaN | magnitude>>dropped&0x3FF
	case magnitude >= smallestNormal:
		return sign | min(uint32(round(uint64(magnitude-rebias), dropped)), halfInfinity)
	default:
		significand, scale := split(float)
		return sign | uint32(round(significand, scale-subnormalScale))
	}
}

// toSRGB returns the nearest 8-bit sRGB code of a linear value.
func toSRGB(float uint32) (code uint32) {
	switch {
	case isNaN(float) || float&signBit != 0:
		return 0
	case float >= one:
		return 255
	}
	significand, scale := split(float)
	linear := significand << (64 - precision) >> (scale - precision)
	for bit := uint32(128); bit > 0; bit /= 2 {
		if reachesCode(linear, code|bit) {
			code |= bit
		}
	}
	return code
}

// reachesCode reports whether linear / 2^64 is at least the linear value of s = (code - 0.5) / 255.
func reachesCode(linear uint64, code uint32) bool {
	const lastOnLine = 10 // Up to here the curve is a line, and s = 12.92 * linear.
	halves := uint64(2*code - 1)
	if code <= lastOnLine {
		return linear >= fraction(100*halves, 510*1292)
	}
	// Above it, linear = ((s + 0.055) / 1.055)^2.4. Raising both sides to the fifth power leaves whole exponents.
	return power(linear, 5) >= power(fraction(1000*halves+510*55, 510*1055), 12)
}

// fraction and power work on numbers below 1, multiplied by 2^64.
func fraction(numerator, denominator uint64) uint64 {
	quotient, _ := bits.Div64(numerator, 0, denominator)
	return quotient
}

func power(base uint64, exponent int) uint64 {
	result := base
	for range exponent - 1 {
		result, _ = bits.Mul64(result, base)
	}
	return result
}
