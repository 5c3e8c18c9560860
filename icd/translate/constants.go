package translate

import "clmux/internal/native"

const wordSize = int(native.WordSize)

// Values of param_name.
const (
	deviceCompilerAvailable  = 0x1028
	devicePreferredWidthHalf = 0x1034
	deviceOpenCLCVersion     = 0x103D
	deviceBuiltInKernels     = 0x103F
	deviceParent             = 0x1042
	deviceMaxOnDeviceQueues  = 0x1051
	deviceMaxPipeArgs        = 0x1055
	deviceILVersion          = 0x105B
	deviceWarpSizeNV         = 0x4003
	deviceWavefrontWidthAMD  = 0x4043
	deviceParentEXT          = 0x4054

	queueContext = 0x1090

	memType = 0x1100
	memSize = 0x1102
)

// Properties of a queue, and bits of cl.QueueProperties.
const (
	queueSize     = 0x1094
	queuePriority = 0x1096
	queueThrottle = 0x1097

	queueOutOfOrder      = 1 << 0
	queueOnDeviceDefault = 1 << 3
)

// Properties of a sampler, and their values.
const (
	samplerNormalized = 0x1152
	samplerAddressing = 0x1153
	samplerFilter     = 0x1154

	addressNone           = 0x1130
	addressClamp          = 0x1132
	addressMirroredRepeat = 0x1134
	filterNearest         = 0x1140
	filterLinear          = 0x1141
)

// Flags and types of a memory object.
const (
	memCopyHostPtr = 1 << 5

	memObjectBuffer  = 0x10F0
	memObjectImage2D = 0x10F1
	memObjectImage3D = 0x10F2
)

// Targets of an OpenGL texture.
const (
	glTexture2D        = 0x0DE1
	glTexture3D        = 0x806F
	glTextureRectangle = 0x84F5
	glFirstCubeFace    = 0x8515
	glLastCubeFace     = 0x851A
)

// Bits of cl_device_atomic_capabilities.
const (
	orderRelaxed = 1 << iota
	orderAcquireRelease
	orderSequential
	scopeWorkItem
	scopeWorkGroup
	scopeDevice
	scopeAllDevices
)

// Bits of cl_device_device_enqueue_capabilities.
const (
	deviceQueueSupported = 1 << iota
	deviceQueueReplaceableDefault
)
