//go:build linux

package normalise

import (
	"debug/elf"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clgen/api"
	"clmux/tests/harness"
)

const refused = "refused -30"

// answers holds the bytes of each answer, or the refusal, by the query's name.
type answers map[string]string

// deviceQueries are those of platforms and devices.
func deviceQueries(t testing.TB) []api.Query {
	tables, err := harness.API().Compatibility()
	require.NoError(t, err)
	return tables.QueriesOf("clGetPlatformInfo", "clGetDeviceInfo")
}

// askAll runs every query in deviceQueries.
func askAll(t *testing.T, s *harness.Scenario, args ...string) answers {
	queries := deviceQueries(t)
	for _, query := range queries {
		args = append(args, query.Value)
	}
	result := s.Run(harness.Program(t, "testdata/query.c"), args...).OK()
	all := answers{}
	for _, query := range queries {
		lines := result.Lines(query.Value + ": ")
		require.Len(t, lines, 1, query.Name)
		all[query.Name] = lines[0]
		if bytes, err := hex.DecodeString(lines[0]); err == nil {
			all[query.Name] = string(bytes)
		}
	}
	return all
}

func u32(value uint32) string { return string(harness.Uint(value)) }
func u64(value uint64) string { return string(harness.Ulong(value)) }

// word encodes a size_t for the library under test.
func word(t *testing.T, value uint32) string {
	library, err := elf.Open(harness.LibraryPath(t))
	require.NoError(t, err)
	defer library.Close()
	if library.Class == elf.ELFCLASS32 {
		return u32(value)
	}
	return u64(uint64(value))
}

func version(major, minor uint32) string { return u32(major<<22 | minor<<12) }

// entry is a cl_name_version.
func entry(name string, major, minor uint32) string {
	return version(major, minor) + name + strings.Repeat("\x00", 64-len(name))
}

type info = map[uint32][]byte

var preferredWidths = info{
	0x1006: harness.Uint(16), 0x1007: harness.Uint(8), 0x1008: harness.Uint(4),
	0x1009: harness.Uint(2), 0x100A: harness.Uint(3), 0x100B: harness.Uint(0),
}

func withDevice(t *testing.T, platformVersion string, device harness.Device) *harness.Scenario {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "fake", Version: platformVersion, Devices: []harness.Device{device}})
	return s
}

func TestEveryQueryOfAPlain10Device(t *testing.T) {
	want := answers{
		"CL_PLATFORM_HOST_TIMER_RESOLUTION":            u64(0),
		"CL_PLATFORM_NUMERIC_VERSION":                  version(1, 0),
		"CL_PLATFORM_EXTENSIONS_WITH_VERSION":          entry("cl_khr_icd", 0, 0),
		"CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR":           u32(16),
		"CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT":          u32(8),
		"CL_DEVICE_NATIVE_VECTOR_WIDTH_INT":            u32(4),
		"CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG":           u32(2),
		"CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT":          u32(3),
		"CL_DEVICE_OPENCL_C_VERSION":                   "OpenCL C 1.0 \x00",
		"CL_DEVICE_PARTITION_PROPERTIES":               word(t, 0),
		"CL_DEVICE_PARTITION_TYPE":                     word(t, 0),
		"CL_DEVICE_REFERENCE_COUNT":                    u32(1),
		"CL_DEVICE_NUMERIC_VERSION":                    version(1, 0),
		"CL_DEVICE_ATOMIC_FENCE_CAPABILITIES":          u64(0b10011),
		"CL_DEVICE_OPENCL_C_ALL_VERSIONS":              entry("OpenCL C", 1, 0),
		"CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": word(t, 1),
		"CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED":  "v0000-01-01-00\x00",
		"CL_DEVICE_UUID":                               refused,
		"CL_DRIVER_UUID":                               refused,
	}
	// The rest are "not supported": the zero of their type, or an empty list.
	zeros := answers{
		"cl_uint": u32(0), "cl_bool": u32(0), "cl_bitfield": u64(0), "size_t": word(t, 0), "cl_device_id": word(t, 0),
		"char[]": "\x00", "cl_uchar[8]": u64(0), "cl_bool[6]": strings.Repeat(u32(0), 6),
	}
	for _, query := range deviceQueries(t) {
		if _, named := want[query.Name]; !named {
			want[query.Name] = zeros[query.Type]
		}
	}
	assert.Equal(t, want, askAll(t, withDevice(t, "1.0", harness.Device{Info: preferredWidths})))
}

func TestOnlyQueriesNewerThanTheDeviceAreAnswered(t *testing.T) {
	for _, claimed := range versions {
		t.Run(claimed, func(t *testing.T) {
			// The device's own version decides its queries, not the platform's.
			got := askAll(t, withDevice(t, "3.1", harness.Device{Version: claimed, Info: info{
				0x103F: harness.Text(""), 0x105B: harness.Text(""),
				0x1006: harness.Uint(1), 0x1007: harness.Uint(1), 0x1008: harness.Uint(1),
				0x1009: harness.Uint(1), 0x100A: harness.Uint(1), 0x100B: harness.Uint(1),
			}}))
			delete(got, "CL_DEVICE_BUILT_IN_KERNELS")
			delete(got, "CL_DEVICE_IL_VERSION")
			for _, query := range deviceQueries(t) {
				if answer, asked := got[query.Name]; asked {
					assert.Equal(t, query.Since > claimed && query.Method != "" && query.Function == "clGetDeviceInfo", answer != refused, query.Name)
				}
			}
		})
	}
}

func TestAnswersFollowWhatTheDeviceHas(t *testing.T) {
	var manyNames, manyEntries string
	for i := range 40 {
		manyNames += fmt.Sprintf("cl_fake_extension_%d ", i)
		manyEntries += entry(fmt.Sprint("cl_fake_extension_", i), 0, 0)
	}
	languages12 := entry("OpenCL C", 1, 0) + entry("OpenCL C", 1, 1) + entry("OpenCL C", 1, 2)
	full20 := info{0x103D: harness.Text("OpenCL C 2.0 "), 0x1051: harness.Uint(1), 0x1055: harness.Uint(16)}
	for name, c := range map[string]struct {
		device harness.Device
		want   answers
	}{
		"1.0 CPU with extensions": {
			harness.Device{Version: "1.0", Type: harness.CPU, Extensions: "cl_khr_fp16 cl_khr_fp64 cl_amd_printf cl_khr_global_int32_base_atomics"},
			answers{
				"HOST_UNIFIED_MEMORY": u32(1), "PREFERRED_VECTOR_WIDTH_HALF": u32(1), "NATIVE_VECTOR_WIDTH_HALF": u32(1),
				"DOUBLE_FP_CONFIG": refused, "PRINTF_BUFFER_SIZE": refused, "ATOMIC_MEMORY_CAPABILITIES": u64(0b10001),
				"NATIVE_VECTOR_WIDTH_INT": refused,
			},
		},
		"no compiler": {
			harness.Device{Version: "1.0", Info: info{0x1028: harness.Uint(0)}},
			answers{"OPENCL_C_VERSION": "\x00", "OPENCL_C_ALL_VERSIONS": ""},
		},
		"names that only contain an extension's": {
			harness.Device{Version: "1.0", Extensions: "cl_khr_fp16x xcl_khr_fp64"},
			answers{"PREFERRED_VECTOR_WIDTH_HALF": u32(0), "DOUBLE_FP_CONFIG": u64(0)},
		},
		"sub-device": {
			harness.Device{Version: "1.1", Info: info{0x4054: []byte(word(t, 0x1234)), 0x4057: harness.Uint(3)}},
			answers{"PARENT_DEVICE": word(t, 0x1234), "REFERENCE_COUNT": u32(3), "PARTITION_TYPE": refused},
		},
		"the driver's own answer, even to a small buffer": {
			harness.Device{Version: "1.2", Info: info{0x1053: harness.Ulong(5), 0x105B: harness.Text("X_1.0"), 0x106F: []byte(entry("feature", 3, 0))}},
			answers{"SVM_CAPABILITIES": u64(5), "IL_VERSION": "X_1.0\x00", "OPENCL_C_FEATURES": entry("feature", 3, 0), "SPIRV_EXTENSIONS": ""},
		},
		"untidy lists": {
			harness.Device{Version: "1.2", Extensions: "  a  ab\ta " + strings.Repeat("n", 64) + " " + strings.Repeat("m", 63) + " ", Info: info{
				0x103F: harness.Text("first; second;;first"),
				0x105B: harness.Text("SPIR-V_1.0 SPIR-V_1.2 broken _1.0 My_IL_10.3 SPIR-V_1.0"),
				0x103D: harness.Text("OpenCL C 1.2 fake"),
			}},
			answers{
				"EXTENSIONS_WITH_VERSION":       entry("a", 0, 0) + entry("ab", 0, 0) + entry(strings.Repeat("m", 63), 0, 0),
				"BUILT_IN_KERNELS_WITH_VERSION": entry("first", 0, 0) + entry("second", 0, 0),
				"ILS_WITH_VERSION":              entry("SPIR-V", 1, 0) + entry("SPIR-V", 1, 2) + entry("My_IL", 10, 3),
				"OPENCL_C_ALL_VERSIONS":         languages12,
				"NUMERIC_VERSION":               version(1, 2),
				"SPIRV_CAPABILITIES":            refused,
			},
		},
		"a long list": {harness.Device{Version: "1.2", Extensions: manyNames}, answers{"EXTENSIONS_WITH_VERSION": manyEntries}},
		"extensions that it does not describe": {
			harness.Device{Version: "1.2", Extensions: "cl_khr_il_program cl_khr_subgroups cl_khr_image2d_from_buffer cl_khr_device_uuid cl_khr_integer_dot_product"},
			answers{
				"IL_VERSION": refused, "ILS_WITH_VERSION": refused, "SPIRV_EXTENSIONS": refused, "MAX_NUM_SUB_GROUPS": refused,
				"SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS": u32(1), "IMAGE_PITCH_ALIGNMENT": refused, "LUID_VALID": refused,
				"INTEGER_DOT_PRODUCT_CAPABILITIES": refused,
			},
		},
		"warps": {
			harness.Device{Version: "1.2", Extensions: "cl_nv_device_attribute_query", Info: info{0x4003: harness.Uint(32)}},
			answers{"PREFERRED_WORK_GROUP_SIZE_MULTIPLE": word(t, 32)},
		},
		"wavefronts": {
			harness.Device{Version: "1.2", Extensions: "cl_amd_device_attribute_query", Info: info{0x4043: harness.Uint(64)}},
			answers{"PREFERRED_WORK_GROUP_SIZE_MULTIPLE": word(t, 64)},
		},
		"2.0": {
			harness.Device{Version: "2.0", Info: full20},
			answers{
				"ATOMIC_MEMORY_CAPABILITIES": u64(0b1110111), "ATOMIC_FENCE_CAPABILITIES": u64(0b1111111),
				"NON_UNIFORM_WORK_GROUP_SUPPORT": u32(1), "WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT": u32(1),
				"GENERIC_ADDRESS_SPACE_SUPPORT": u32(1), "PIPE_SUPPORT": u32(1), "DEVICE_ENQUEUE_CAPABILITIES": u64(1),
				"OPENCL_C_ALL_VERSIONS": languages12 + entry("OpenCL C", 2, 0),
			},
		},
		"2.1":                         {harness.Device{Version: "2.1", Info: full20}, answers{"DEVICE_ENQUEUE_CAPABILITIES": u64(3), "ILS_WITH_VERSION": refused}},
		"2.0 without pipes or queues": {harness.Device{Version: "2.0", Info: info{0x1051: harness.Uint(0), 0x1055: harness.Uint(0)}}, answers{"PIPE_SUPPORT": u32(0), "DEVICE_ENQUEUE_CAPABILITIES": u64(0)}},
		"2.0 with the language of 1.2": {
			harness.Device{Version: "2.0", Info: info{0x103D: harness.Text("OpenCL C 1.2 "), 0x1055: harness.Uint(16)}},
			answers{"GENERIC_ADDRESS_SPACE_SUPPORT": u32(0), "PIPE_SUPPORT": u32(0), "ATOMIC_MEMORY_CAPABILITIES": u64(0b10001), "OPENCL_C_ALL_VERSIONS": languages12},
		},
		"an unreadable version": {harness.Device{Version: "new"}, answers{"NUMERIC_VERSION": refused, "SVM_CAPABILITIES": refused}},
	} {
		t.Run(name, func(t *testing.T) {
			got := askAll(t, withDevice(t, "3.1", c.device))
			for query, want := range c.want {
				assert.Equal(t, want, got["CL_DEVICE_"+query], query)
			}
		})
	}
}

func TestTheDriversRefusalStandsWithoutTranslation(t *testing.T) {
	s := withDevice(t, "1.0", harness.Device{})
	s.Env["CLMUX_TRANSLATE"] = "0"
	for name, answer := range askAll(t, s) {
		assert.Equal(t, refused, answer, name)
	}
}

func TestAForkedChildGetsTheSameAnswers(t *testing.T) {
	s := withDevice(t, "1.0", harness.Device{})
	inChild := askAll(t, s, "fork")
	assert.NotEqual(t, refused, inChild["CL_DEVICE_NUMERIC_VERSION"])
	assert.Equal(t, askAll(t, s), inChild)
}

func TestVersionsAndExtensionsAreNeverRaised(t *testing.T) {
	result := withDevice(t, "1.1", harness.Device{Extensions: "cl_khr_fp64"}).
		Run(harness.Program(t, "testdata/query.c"), "0x0901", "0x0904", "0x102F", "0x1030", "0x4000").OK()
	for param, text := range map[string]string{"0x0901": "OpenCL 1.1 fake", "0x0904": "cl_khr_icd", "0x102F": "OpenCL 1.1 fake", "0x1030": "cl_khr_fp64"} {
		assert.Equal(t, []string{hex.EncodeToString(harness.Text(text))}, result.Lines(param+": "))
	}
	assert.Equal(t, []string{refused}, result.Lines("0x4000: "))
}
