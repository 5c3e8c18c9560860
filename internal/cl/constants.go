package cl

// Values of param_name.
const (
	PlatformVersion    = 0x0901
	PlatformName       = 0x0902
	PlatformVendor     = 0x0903
	PlatformExtensions = 0x0904
	PlatformICDSuffix  = 0x0920

	DeviceType       = 0x1000
	DeviceName       = 0x102B
	DeviceVersion    = 0x102F
	DeviceExtensions = 0x1030

	ProgramDevices  = 0x1163
	ProgramBuildLog = 0x1183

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

// QueueOnDevice is a bit of QueueProperties.
const QueueOnDevice = 1 << 2

// Bits of cl_device_type.
const (
	DeviceTypeDefault     = 1 << 0
	DeviceTypeCPU         = 1 << 1
	DeviceTypeGPU         = 1 << 2
	DeviceTypeAccelerator = 1 << 3
	DeviceTypeCustom      = 1 << 4
	DeviceTypeAll         = 0xFFFFFFFF
)
