package devicefile

import (
	"slices"
	"strings"

	"clmux/internal/description"
)

// form is how a file writes an answer.
type form int

const (
	number32 form = iota
	number64
	size
	sizes
	boolean
	enumeration
	bitfield
	numericVersion
	text
	version      // "OpenCL 1.2 ..."
	language     // "OpenCL C 1.2 ..."
	profile      // FULL_PROFILE or EMBEDDED_PROFILE
	words        // names with spaces between them
	kernelNames  // names with semicolons between them
	nameVersions // an object with a version for each name
)

// layout returns how a driver lays out such an answer.
func (f form) layout() description.Type {
	switch f {
	case number32, boolean, enumeration, numericVersion:
		return description.Uint32
	case number64, bitfield:
		return description.Uint64
	case size, sizes:
		return description.Sizes
	case nameVersions:
		return description.NameVersions
	default:
		return description.String
	}
}

// constants names the values of an enumeration, or the bits of a bitfield, from 0.
type constants struct {
	// member is the key under which clinfo lists a bitfield's names.
	member string
	names  []string
}

var (
	deviceTypes = constants{"type", []string{
		"CL_DEVICE_TYPE_DEFAULT", "CL_DEVICE_TYPE_CPU", "CL_DEVICE_TYPE_GPU", "CL_DEVICE_TYPE_ACCELERATOR", "CL_DEVICE_TYPE_CUSTOM",
	}}
	singleBits = constants{"config", []string{
		"CL_FP_DENORM", "CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST", "CL_FP_ROUND_TO_ZERO", "CL_FP_ROUND_TO_INF", "CL_FP_FMA", "CL_FP_SOFT_FLOAT",
		"CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT",
	}}
	// The last bit is defined only for floats.
	floatBits     = constants{"config", singleBits.names[:len(singleBits.names)-1]}
	executionBits = constants{"type", []string{"CL_EXEC_KERNEL", "CL_EXEC_NATIVE_KERNEL"}}
	queueBits     = constants{"queue_prop", []string{"CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE", "CL_QUEUE_PROFILING_ENABLE"}}
	svmBits       = constants{"capabilities", []string{
		"CL_DEVICE_SVM_COARSE_GRAIN_BUFFER", "CL_DEVICE_SVM_FINE_GRAIN_BUFFER", "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM", "CL_DEVICE_SVM_ATOMICS",
	}}
	atomicBits = constants{"capabilities", []string{
		"CL_DEVICE_ATOMIC_ORDER_RELAXED", "CL_DEVICE_ATOMIC_ORDER_ACQ_REL", "CL_DEVICE_ATOMIC_ORDER_SEQ_CST", "CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM",
		"CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP", "CL_DEVICE_ATOMIC_SCOPE_DEVICE", "CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES",
	}}
	enqueueBits    = constants{"capabilities", []string{"CL_DEVICE_QUEUE_SUPPORTED", "CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT"}}
	dotProductBits = constants{"capabilities", []string{"CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED", "CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT"}}
	cacheTypes     = constants{"", []string{"CL_NONE", "CL_READ_ONLY_CACHE", "CL_READ_WRITE_CACHE"}}
	localTypes     = constants{"", []string{"CL_NONE", "CL_LOCAL", "CL_GLOBAL"}}
)

// query is a question to a device or its platform that a description may answer.
type query struct {
	number    uint32
	name      string
	form      form
	bound     description.Bound
	constants *constants
}

const (
	free    = description.Free
	atMost  = description.AtMost
	atLeast = description.AtLeast
	subset  = description.Subset
	exact   = description.Exact
)

// queries is in the order of their numbers.
var queries = []query{
	{0x0900, "CL_PLATFORM_PROFILE", profile, free, nil},
	{0x0901, "CL_PLATFORM_VERSION", version, free, nil},
	{0x0902, "CL_PLATFORM_NAME", text, free, nil},
	{0x0903, "CL_PLATFORM_VENDOR", text, free, nil},
	{0x0904, "CL_PLATFORM_EXTENSIONS", words, free, nil},
	{0x0905, "CL_PLATFORM_HOST_TIMER_RESOLUTION", number64, free, nil},
	{0x1000, "CL_DEVICE_TYPE", bitfield, free, &deviceTypes},
	{0x1001, "CL_DEVICE_VENDOR_ID", number32, free, nil},
	{0x1002, "CL_DEVICE_MAX_COMPUTE_UNITS", number32, atMost, nil},
	{0x1003, "CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS", number32, atMost, nil},
	{0x1004, "CL_DEVICE_MAX_WORK_GROUP_SIZE", size, atMost, nil},
	{0x1005, "CL_DEVICE_MAX_WORK_ITEM_SIZES", sizes, atMost, nil},
	{0x1006, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR", number32, free, nil},
	{0x1007, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT", number32, free, nil},
	{0x1008, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT", number32, free, nil},
	{0x1009, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG", number32, free, nil},
	{0x100A, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT", number32, free, nil},
	{0x100B, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE", number32, free, nil},
	{0x100C, "CL_DEVICE_MAX_CLOCK_FREQUENCY", number32, free, nil},
	{0x100D, "CL_DEVICE_ADDRESS_BITS", number32, exact, nil},
	{0x100E, "CL_DEVICE_MAX_READ_IMAGE_ARGS", number32, atMost, nil},
	{0x100F, "CL_DEVICE_MAX_WRITE_IMAGE_ARGS", number32, atMost, nil},
	{0x1010, "CL_DEVICE_MAX_MEM_ALLOC_SIZE", number64, atMost, nil},
	{0x1011, "CL_DEVICE_IMAGE2D_MAX_WIDTH", size, atMost, nil},
	{0x1012, "CL_DEVICE_IMAGE2D_MAX_HEIGHT", size, atMost, nil},
	{0x1013, "CL_DEVICE_IMAGE3D_MAX_WIDTH", size, atMost, nil},
	{0x1014, "CL_DEVICE_IMAGE3D_MAX_HEIGHT", size, atMost, nil},
	{0x1015, "CL_DEVICE_IMAGE3D_MAX_DEPTH", size, atMost, nil},
	{0x1016, "CL_DEVICE_IMAGE_SUPPORT", boolean, atMost, nil},
	{0x1017, "CL_DEVICE_MAX_PARAMETER_SIZE", size, atMost, nil},
	{0x1018, "CL_DEVICE_MAX_SAMPLERS", number32, atMost, nil},
	{0x1019, "CL_DEVICE_MEM_BASE_ADDR_ALIGN", number32, atLeast, nil},
	{0x101A, "CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE", number32, atLeast, nil},
	{0x101B, "CL_DEVICE_SINGLE_FP_CONFIG", bitfield, subset, &singleBits},
	{0x101C, "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE", enumeration, free, &cacheTypes},
	{0x101D, "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", number32, free, nil},
	{0x101E, "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", number64, free, nil},
	{0x101F, "CL_DEVICE_GLOBAL_MEM_SIZE", number64, atMost, nil},
	{0x1020, "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", number64, atMost, nil},
	{0x1021, "CL_DEVICE_MAX_CONSTANT_ARGS", number32, atMost, nil},
	{0x1022, "CL_DEVICE_LOCAL_MEM_TYPE", enumeration, free, &localTypes},
	{0x1023, "CL_DEVICE_LOCAL_MEM_SIZE", number64, atMost, nil},
	{0x1024, "CL_DEVICE_ERROR_CORRECTION_SUPPORT", boolean, free, nil},
	{0x1025, "CL_DEVICE_PROFILING_TIMER_RESOLUTION", size, free, nil},
	{0x1026, "CL_DEVICE_ENDIAN_LITTLE", boolean, exact, nil},
	{0x1027, "CL_DEVICE_AVAILABLE", boolean, atMost, nil},
	{0x1028, "CL_DEVICE_COMPILER_AVAILABLE", boolean, atMost, nil},
	{0x1029, "CL_DEVICE_EXECUTION_CAPABILITIES", bitfield, subset, &executionBits},
	{0x102A, "CL_DEVICE_QUEUE_PROPERTIES", bitfield, subset, &queueBits},
	{0x102B, "CL_DEVICE_NAME", text, free, nil},
	{0x102C, "CL_DEVICE_VENDOR", text, free, nil},
	{0x102D, "CL_DRIVER_VERSION", text, free, nil},
	{0x102E, "CL_DEVICE_PROFILE", profile, free, nil},
	{0x102F, "CL_DEVICE_VERSION", version, free, nil},
	{0x1030, "CL_DEVICE_EXTENSIONS", words, free, nil},
	{0x1032, "CL_DEVICE_DOUBLE_FP_CONFIG", bitfield, subset, &floatBits},
	{0x1033, "CL_DEVICE_HALF_FP_CONFIG", bitfield, subset, &floatBits},
	{0x1034, "CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF", number32, free, nil},
	{0x1035, "CL_DEVICE_HOST_UNIFIED_MEMORY", boolean, free, nil},
	{0x1036, "CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR", number32, free, nil},
	{0x1037, "CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT", number32, free, nil},
	{0x1038, "CL_DEVICE_NATIVE_VECTOR_WIDTH_INT", number32, free, nil},
	{0x1039, "CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG", number32, free, nil},
	{0x103A, "CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT", number32, free, nil},
	{0x103B, "CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE", number32, free, nil},
	{0x103C, "CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF", number32, free, nil},
	{0x103D, "CL_DEVICE_OPENCL_C_VERSION", language, free, nil},
	{0x103E, "CL_DEVICE_LINKER_AVAILABLE", boolean, atMost, nil},
	{0x103F, "CL_DEVICE_BUILT_IN_KERNELS", kernelNames, free, nil},
	{0x1040, "CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", size, atMost, nil},
	{0x1041, "CL_DEVICE_IMAGE_MAX_ARRAY_SIZE", size, atMost, nil},
	{0x1043, "CL_DEVICE_PARTITION_MAX_SUB_DEVICES", number32, atMost, nil},
	{0x1048, "CL_DEVICE_PREFERRED_INTEROP_USER_SYNC", boolean, free, nil},
	{0x1049, "CL_DEVICE_PRINTF_BUFFER_SIZE", size, atMost, nil},
	{0x104A, "CL_DEVICE_IMAGE_PITCH_ALIGNMENT", number32, atLeast, nil},
	{0x104B, "CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT", number32, atLeast, nil},
	{0x104C, "CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS", number32, atMost, nil},
	{0x104D, "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", size, atMost, nil},
	{0x104E, "CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES", bitfield, subset, &queueBits},
	{0x104F, "CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE", number32, atMost, nil},
	{0x1050, "CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE", number32, atMost, nil},
	{0x1051, "CL_DEVICE_MAX_ON_DEVICE_QUEUES", number32, atMost, nil},
	{0x1052, "CL_DEVICE_MAX_ON_DEVICE_EVENTS", number32, atMost, nil},
	{0x1053, "CL_DEVICE_SVM_CAPABILITIES", bitfield, subset, &svmBits},
	{0x1054, "CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE", size, free, nil},
	{0x1055, "CL_DEVICE_MAX_PIPE_ARGS", number32, atMost, nil},
	{0x1056, "CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS", number32, atMost, nil},
	{0x1057, "CL_DEVICE_PIPE_MAX_PACKET_SIZE", number32, atMost, nil},
	{0x1058, "CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT", number32, free, nil},
	{0x1059, "CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT", number32, free, nil},
	{0x105A, "CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT", number32, free, nil},
	{0x105B, "CL_DEVICE_IL_VERSION", words, free, nil},
	{0x105C, "CL_DEVICE_MAX_NUM_SUB_GROUPS", number32, atMost, nil},
	{0x105D, "CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS", boolean, atMost, nil},
	{0x1063, "CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES", bitfield, subset, &atomicBits},
	{0x1064, "CL_DEVICE_ATOMIC_FENCE_CAPABILITIES", bitfield, subset, &atomicBits},
	{0x1065, "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", boolean, atMost, nil},
	{0x1066, "CL_DEVICE_OPENCL_C_ALL_VERSIONS", nameVersions, free, nil},
	{0x1067, "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE", size, free, nil},
	{0x1068, "CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT", boolean, atMost, nil},
	{0x1069, "CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT", boolean, atMost, nil},
	{0x106F, "CL_DEVICE_OPENCL_C_FEATURES", nameVersions, free, nil},
	{0x1070, "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES", bitfield, subset, &enqueueBits},
	{0x1071, "CL_DEVICE_PIPE_SUPPORT", boolean, atMost, nil},
	{0x1072, "CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED", text, free, nil},
	{0x1073, "CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES", bitfield, subset, &dotProductBits},
	{0x4000, "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", number32, free, nil},
	{0x4001, "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", number32, free, nil},
	{0x4002, "CL_DEVICE_REGISTERS_PER_BLOCK_NV", number32, free, nil},
	{0x4003, "CL_DEVICE_WARP_SIZE_NV", number32, free, nil},
	{0x4004, "CL_DEVICE_GPU_OVERLAP_NV", boolean, free, nil},
	{0x4005, "CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV", boolean, free, nil},
	{0x4006, "CL_DEVICE_INTEGRATED_MEMORY_NV", boolean, free, nil},
	{0x4007, "CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV", number32, free, nil},
	{0x4008, "CL_DEVICE_PCI_BUS_ID_NV", number32, free, nil},
	{0x4009, "CL_DEVICE_PCI_SLOT_ID_NV", number32, free, nil},
	{0x400A, "CL_DEVICE_PCI_DOMAIN_ID_NV", number32, free, nil},
	{0x4030, "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD", size, free, nil},
	{0x4031, "CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD", size, free, nil},
	{0x4033, "CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD", size, free, nil},
	{0x4034, "CL_DEVICE_PCIE_ID_AMD", number32, free, nil},
	{0x4036, "CL_DEVICE_PROFILING_TIMER_OFFSET_AMD", number64, free, nil},
	{0x4038, "CL_DEVICE_BOARD_NAME_AMD", text, free, nil},
	{0x4040, "CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD", number32, free, nil},
	{0x4041, "CL_DEVICE_SIMD_WIDTH_AMD", number32, free, nil},
	{0x4042, "CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD", number32, free, nil},
	{0x4043, "CL_DEVICE_WAVEFRONT_WIDTH_AMD", number32, free, nil},
	{0x4044, "CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD", number32, free, nil},
	{0x4045, "CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD", number32, free, nil},
	{0x4046, "CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD", number32, free, nil},
	{0x4047, "CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD", number32, free, nil},
	{0x4048, "CL_DEVICE_LOCAL_MEM_BANKS_AMD", number32, free, nil},
	{0x4049, "CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD", boolean, free, nil},
	{0x404A, "CL_DEVICE_GFXIP_MAJOR_AMD", number32, free, nil},
	{0x404B, "CL_DEVICE_GFXIP_MINOR_AMD", number32, free, nil},
	{0x404C, "CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD", number32, free, nil},
	{0x404D, "CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD", number32, free, nil},
	{0x404E, "CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD", number32, free, nil},
}

// structuredQueries repeat other answers with numbers for versions. The library derives them from the plain ones.
var structuredQueries = []query{
	{number: 0x0906, name: "CL_PLATFORM_NUMERIC_VERSION", form: numericVersion},
	{number: 0x0907, name: "CL_PLATFORM_EXTENSIONS_WITH_VERSION", form: nameVersions},
	{number: 0x105E, name: "CL_DEVICE_NUMERIC_VERSION", form: numericVersion},
	{number: 0x105F, name: "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR", form: numericVersion},
	{number: 0x1060, name: "CL_DEVICE_EXTENSIONS_WITH_VERSION", form: nameVersions},
	{number: 0x1061, name: "CL_DEVICE_ILS_WITH_VERSION", form: nameVersions},
	{number: 0x1062, name: "CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION", form: nameVersions},
}

// plainNames turns the name of a structured query into that of the plain one.
var plainNames = strings.NewReplacer("_NUMERIC_VERSION", "_VERSION", "_ILS_WITH_VERSION", "_IL_VERSION", "_WITH_VERSION", "")

// OpenCL 2.0 renamed this query.
const queueProperties, hostQueueProperties = "CL_DEVICE_QUEUE_PROPERTIES", "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES"

// find returns the one of queries that a key answers, or nil. isStructured says that the key is one of structuredQueries.
func find(key string) (q *query, isStructured bool) {
	name := strings.TrimSuffix(key, "_KHR")
	isStructured = slices.ContainsFunc(structuredQueries, func(q query) bool { return q.name == name || q.name == key })
	switch {
	case isStructured:
		name = plainNames.Replace(name)
	case name == hostQueueProperties:
		name = queueProperties
	case name == "CL_DEVICE_MAX_WORK_GROUP_SIZES": // Its name in OpenCL 3.1.
		name = "CL_DEVICE_MAX_WORK_ITEM_SIZES"
	}
	if i := slices.IndexFunc(queries, func(q query) bool { return q.name == name }); i >= 0 {
		return &queries[i], isStructured
	}
	return nil, false
}

func (q *query) isPlatforms() bool { return strings.HasPrefix(q.name, "CL_PLATFORM_") }
