package devicefile

import (
	"encoding/json"
	"strconv"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/description"
)

// minimum is the least device that a version of the specification allows, but with a compiler.
type minimum struct {
	version    cl.Version
	isEmbedded bool
	allocation int // CL_DEVICE_MAX_MEM_ALLOC_SIZE
}

const kib, mib = 1 << 10, 1 << 20

var minimums = []minimum{
	{cl.Version11, false, 128 * mib},
	{cl.Version12, false, 128 * mib},
	{cl.Version30, false, 32 * mib},
	{cl.Version11, true, mib},
	{cl.Version12, true, mib},
	{cl.Version30, true, 32 * mib},
}

// BuiltInNames returns the names of the specification's minimums.
func BuiltInNames() (names []string) {
	for _, m := range minimums {
		names = append(names, m.name())
	}
	return names
}

func byProfile[T any](m minimum, full, embedded T) T {
	if m.isEmbedded {
		return embedded
	}
	return full
}

func (m minimum) name() string { return m.version.String() + byProfile(m, "", "-embedded") }

func findMinimum(name string) *minimum {
	for _, m := range minimums {
		if strings.EqualFold(name, m.name()) || strings.EqualFold(name, m.version.String()+byProfile(m, "-full", "-embedded")) {
			return &m
		}
	}
	return nil
}

// describe leaves to the real device what promises nothing, such as its type, and the alignments.
func (m minimum) describe() (description.Description, error) {
	var d device
	set := func(value any, keys ...string) {
		if number, isNumber := value.(int); isNumber {
			value = json.Number(strconv.Itoa(number))
		}
		for _, key := range keys {
			d = append(d, member{key, value})
		}
	}
	kind := byProfile(m, "minimum", "embedded minimum")
	label := versionPrefix + m.version.String() + " " + kind
	set(label, "CL_DEVICE_NAME", "CL_DEVICE_VERSION", "CL_PLATFORM_VERSION")
	set(languagePrefix+min(m.version, cl.Version12).String(), "CL_DEVICE_OPENCL_C_VERSION")
	set(byProfile(m, "FULL_PROFILE", "EMBEDDED_PROFILE"), "CL_DEVICE_PROFILE", "CL_PLATFORM_PROFILE")

	extensions := "cl_khr_byte_addressable_store"
	if !m.isEmbedded || m.version >= cl.Version30 {
		extensions += " cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics" +
			" cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics"
	}
	set(extensions, "CL_DEVICE_EXTENSIONS")
	set("cl_khr_icd "+extensions, "CL_PLATFORM_EXTENSIONS")

	set(1, "CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DEVICE_MAX_WORK_GROUP_SIZE")
	set(3, "CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS")
	set([]any{json.Number("1"), json.Number("1"), json.Number("1")}, "CL_DEVICE_MAX_WORK_ITEM_SIZES")
	set(m.allocation, "CL_DEVICE_MAX_MEM_ALLOC_SIZE")
	// The specification gives no minimum. This is the most that a device with so small an allocation may have.
	set(4*m.allocation, "CL_DEVICE_GLOBAL_MEM_SIZE")
	set(byProfile(m, 32*kib, kib), "CL_DEVICE_LOCAL_MEM_SIZE")
	set(byProfile(m, 64*kib, kib), "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE")
	set(byProfile(m, 8, 4), "CL_DEVICE_MAX_CONSTANT_ARGS")
	set(byProfile(m, 1024, 256), "CL_DEVICE_MAX_PARAMETER_SIZE")
	// An embedded device may round to zero instead, which cannot be imitated.
	set(byProfile(m, "CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST"), "CL_DEVICE_SINGLE_FP_CONFIG")
	set("CL_EXEC_KERNEL", "CL_DEVICE_EXECUTION_CAPABILITIES")
	set("CL_QUEUE_PROFILING_ENABLE", "CL_DEVICE_QUEUE_PROPERTIES")
	set(false, "CL_DEVICE_IMAGE_SUPPORT")
	set(0, "CL_DEVICE_DOUBLE_FP_CONFIG")
	if m.version >= cl.Version12 {
		set(byProfile(m, mib, kib), "CL_DEVICE_PRINTF_BUFFER_SIZE")
		set(0, "CL_DEVICE_PARTITION_MAX_SUB_DEVICES")
		set("", "CL_DEVICE_BUILT_IN_KERNELS")
	}
	if m.version >= cl.Version30 {
		set([]any{"1.0", "1.1", "1.2", "3.0"}, "CL_DEVICE_OPENCL_C_ALL_VERSIONS")
		set(byProfile(m, []any{"__opencl_c_int64"}, []any{}), "CL_DEVICE_OPENCL_C_FEATURES")
		set("ORDER_RELAXED | SCOPE_WORK_GROUP", "CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES")
		set("ORDER_RELAXED | ORDER_ACQ_REL | SCOPE_WORK_GROUP", "CL_DEVICE_ATOMIC_FENCE_CAPABILITIES")
		set("", "CL_DEVICE_IL_VERSION")
		set(0, optionalIn30...)
	}
	answers, err := d.answers()
	return description.Description{Label: label, Answers: answers}, err
}

// optionalIn30 are the queries that are 0 or false on an OpenCL 3.0 device with none of the features of 2.x.
var optionalIn30 = []string{
	"CL_PLATFORM_HOST_TIMER_RESOLUTION", "CL_DEVICE_SVM_CAPABILITIES", "CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT",
	"CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", "CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE", "CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS",
	"CL_DEVICE_PIPE_SUPPORT", "CL_DEVICE_MAX_PIPE_ARGS", "CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS", "CL_DEVICE_PIPE_MAX_PACKET_SIZE",
	"CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES", "CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES", "CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE",
	"CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE", "CL_DEVICE_MAX_ON_DEVICE_QUEUES", "CL_DEVICE_MAX_ON_DEVICE_EVENTS",
	"CL_DEVICE_MAX_NUM_SUB_GROUPS", "CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS",
	"CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", "CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT",
}
