// Package kernel builds and runs the doctor's small kernels, and checks their results.
package kernel

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Name names a kernel in reports.
type Name string

// The kernels.
const (
	Integers   Name = "integers"
	ByteStores Name = "byte_stores"
	Doubles    Name = "doubles"
)

// items is the number of work-items; each writes one element of the buffer.
const items = 256

type definition struct {
	source      string
	elementSize int
	// wrong says how the element of work-item i is wrong, or returns "".
	wrong func(i int, element []byte) string
}

var definitions = map[Name]definition{
	Integers: {
		source: `__kernel void test(__global uint *out) {
	uint i = get_global_id(0);
	out[i] = i * i + 7;
}`,
		elementSize: 4,
		wrong:       func(i int, element []byte) string { return differs(binary.NativeEndian.Uint32(element), uint32(i*i+7)) },
	},
	// Neighbouring work-items store into the same word, and every fourth byte must stay unchanged.
	ByteStores: {
		source: `#if __OPENCL_VERSION__ < 110
#pragma OPENCL EXTENSION cl_khr_byte_addressable_store : enable
#endif
__kernel void test(__global uchar *out) {
	uint i = get_global_id(0);
	if (i % 4 != 3) out[i] = (uchar)(i * 3 + 1);
}`,
		elementSize: 1,
		wrong: func(i int, element []byte) string {
			if i%4 == 3 {
				return differs(element[0], filler)
			}
			return differs(element[0], byte(i*3+1))
		},
	},
	// The inputs depend on the work-item, so the compiler cannot fold the built-ins away.
	Doubles: {
		source: `#if defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#elif defined(cl_amd_fp64)
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
__kernel void test(__global double *out) {
	uint i = get_global_id(0);
	double4 v = (double4)(i + 0.1, 2.0, 3.0, 4.0);
	out[i] = length(v) + sqrt(dot(v, v) + 1.0);
}`,
		elementSize: 8,
		wrong: func(i int, element []byte) string {
			// A result computed in single precision is far outside this tolerance.
			const tolerance = 1e-12
			squares := math.Pow(float64(i)+0.1, 2) + 4 + 9 + 16
			got, want := math.Float64frombits(binary.NativeEndian.Uint64(element)), math.Sqrt(squares)+math.Sqrt(squares+1)
			if math.Abs(got-want) <= tolerance*want {
				return ""
			}
			return differs(got, want)
		},
	},
}

// filler is in every byte of the buffer before the kernel runs.
const filler = 0xA5

func differs[T comparable](got, want T) string {
	if got == want {
		return ""
	}
	return fmt.Sprintf("%v and should be %v", got, want)
}

// verify says what is wrong with the buffer, or returns "".
func (d definition) verify(buffer []byte) string {
	count, first := 0, ""
	for i := range items {
		if how := d.wrong(i, buffer[i*d.elementSize:]); how != "" {
			if count++; count == 1 {
				first = fmt.Sprintf("element %d is %s", i, how)
			}
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d results are wrong: %s", count, items, first)
}
