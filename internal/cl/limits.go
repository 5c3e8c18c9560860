package cl

// Values of param_name that concern a device's limits and optional features.
const (
	PlatformProfile               = 0x0900
	PlatformHostTimerResolution   = 0x0905
	PlatformNumericVersion        = 0x0906
	PlatformExtensionsWithVersion = 0x0907

	DeviceMaxComputeUnits           = 0x1002
	DeviceMemBaseAddrAlign          = 0x1019
	DeviceGlobalMemSize             = 0x101F
	DeviceMaxConstantBufferSize     = 0x1020
	DeviceMaxConstantArgs           = 0x1021
	DeviceCompilerAvailable         = 0x1028
	DeviceExecutionCapabilities     = 0x1029
	DeviceQueueProperties           = 0x102A
	DeviceLinkerAvailable           = 0x103E
	DeviceBuiltInKernels            = 0x103F
	DeviceParent                    = 0x1042
	DeviceMaxSubDevices             = 0x1043
	DevicePartitionProperties       = 0x1044
	DevicePartitionAffinityDomain   = 0x1045
	DeviceImagePitchAlignment       = 0x104A
	DeviceMaxReadWriteImageArgs     = 0x104C
	DeviceSVMCapabilities           = 0x1053
	DeviceILVersion                 = 0x105B
	DeviceMaxNumSubGroups           = 0x105C
	DeviceNumericVersion            = 0x105E
	DeviceOpenCLCNumericVersion     = 0x105F
	DeviceExtensionsWithVersion     = 0x1060
	DeviceILsWithVersion            = 0x1061
	DeviceBuiltInKernelsWithVersion = 0x1062
	DeviceWorkGroupSizeMultiple     = 0x1067
	DeviceEnqueueCapabilities       = 0x1070
	DevicePipeSupport               = 0x1071

	ImageRowPitch               = 0x1112
	KernelWorkGroupSizeMultiple = 0x11B3
)
