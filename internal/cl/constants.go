package cl

// Values of param_name.
const (
	PlatformVersion    = 0x0901
	PlatformName       = 0x0902
	PlatformVendor     = 0x0903
	PlatformExtensions = 0x0904
	PlatformICDSuffix  = 0x0920

	DeviceType               = 0x1000
	DeviceVendorID           = 0x1001
	DeviceMaxWorkGroupSize   = 0x1004
	DeviceMaxWorkItemSizes   = 0x1005
	DeviceMaxMemAllocSize    = 0x1010
	DeviceImage2DMaxWidth    = 0x1011
	DeviceImage2DMaxHeight   = 0x1012
	DeviceImage3DMaxWidth    = 0x1013
	DeviceImage3DMaxHeight   = 0x1014
	DeviceImage3DMaxDepth    = 0x1015
	DeviceImageSupport       = 0x1016
	DeviceLocalMemSize       = 0x1023
	DeviceName               = 0x102B
	DeviceVendor             = 0x102C
	DriverVersion            = 0x102D
	DeviceVersion            = 0x102F
	DeviceExtensions         = 0x1030
	DevicePlatform           = 0x1031
	DeviceHostUnifiedMemory  = 0x1035
	DeviceImageMaxBufferSize = 0x1040
	DeviceImageMaxArraySize  = 0x1041

	ContextReferenceCount = 0x1080
	ContextDevices        = 0x1081

	QueueDevice          = 0x1091
	QueueReferenceCount  = 0x1092
	QueuePropertiesArray = 0x1098

	MemType                = 0x1100
	MemSize                = 0x1102
	MemReferenceCount      = 0x1105
	MemAssociatedMemObject = 0x1107
	ImageElementSize       = 0x1111
	SamplerReferenceCount  = 0x1150

	ProgramReferenceCount = 0x1160
	ProgramDevices        = 0x1163
	ProgramSource         = 0x1164
	ProgramBuildLog       = 0x1183

	KernelFunctionName         = 0x1190
	KernelNumArgs              = 0x1191
	KernelReferenceCount       = 0x1192
	KernelArgAddressQualifier  = 0x1196
	KernelArgTypeName          = 0x1198
	KernelArgName              = 0x119A
	KernelWorkGroupSize        = 0x11B0
	KernelCompileWorkGroupSize = 0x11B1
	KernelLocalMemSize         = 0x11B2

	EventCommandQueue    = 0x11D0
	EventReferenceCount  = 0x11D2
	EventExecutionStatus = 0x11D3

	ProfilingQueued = 0x1280
	ProfilingStart  = 0x1282
	ProfilingEnd    = 0x1283

	LayerAPIVersion = 0x4240
	LayerName       = 0x4241
)

// Values of param_name for clGetICDLoaderInfoOCLICD.
const (
	LoaderOpenCLVersion = 1 + iota
	LoaderVersion
	LoaderName
	LoaderVendor
)

// Names of properties.
const (
	ContextPlatform = 0x1084
	QueueProperties = 0x1093
)

// Bits of QueueProperties.
const (
	QueueOutOfOrder = 1 << 0
	QueueProfiling  = 1 << 1
	QueueOnDevice   = 1 << 2
)

// Values of cl_mem_object_type. The images lie between them.
const (
	MemObjectBuffer = 0x10F0
	MemObjectPipe   = 0x10F7
)

// Bits of cl_device_type.
const (
	DeviceTypeDefault     = 1 << 0
	DeviceTypeCPU         = 1 << 1
	DeviceTypeGPU         = 1 << 2
	DeviceTypeAccelerator = 1 << 3
	DeviceTypeCustom      = 1 << 4
	DeviceTypeAll         = 0xFFFFFFFF
)
