package translate

import "clmux/internal/native"

const wordSize = int(native.WordSize)

// noConformance has the form vYYYY-MM-DD-XX, and is earlier than any release of the test suite.
const noConformance = "v0000-01-01-00"

// Values of param_name.
const (
	deviceComputeUnits       = 0x1002
	deviceCompilerAvailable  = 0x1028
	devicePreferredWidthHalf = 0x1034
	deviceOpenCLCVersion     = 0x103D
	deviceBuiltInKernels     = 0x103F
	deviceParent             = 0x1042
	deviceMaxReadWriteImages = 0x104C
	deviceMaxOnDeviceQueues  = 0x1051
	deviceSVMCapabilities    = 0x1053
	deviceMaxPipeArgs        = 0x1055
	deviceILVersion          = 0x105B
	deviceWarpSizeNV         = 0x4003
	deviceWavefrontWidthAMD  = 0x4043
	deviceParentEXT          = 0x4054
	devicePartitionTypesEXT  = 0x4055
	deviceAffinityDomainsEXT = 0x4056
	devicePartitionStyleEXT  = 0x4058
	deviceSVMCapabilitiesARM = 0x40B6

	contextDevices = 0x1081

	queueContext         = 0x1090
	queueDevice          = 0x1091
	queueReferenceCount  = 0x1092
	queuePropertiesArray = 0x1098

	memType              = 0x1100
	memSize              = 0x1102
	memContext           = 0x1106
	memProperties        = 0x110A
	memUsesSVMPointerARM = 0x40B7

	samplerContext    = 0x1151
	samplerProperties = 0x1158

	programContext      = 0x1161
	programSource       = 0x1164
	programBuildStatus  = 0x1181
	programBuildOptions = 0x1182

	kernelName              = 0x1190
	kernelArgumentCount     = 0x1191
	kernelContext           = 0x1193
	kernelProgram           = 0x1194
	kernelFirstArgumentInfo = 0x1196
	kernelLastArgumentInfo  = 0x119A
	kernelSVMPointers       = 0x11B6
	kernelSystemSVM         = 0x11B7
	kernelSizeForSubGroups  = 0x11B8
	kernelCompileSubGroups  = 0x11BA
	kernelSVMPointersARM    = 0x40B8
	kernelSystemSVMARM      = 0x40B9

	eventQueue       = 0x11D0
	eventCommandType = 0x11D1
	eventContext     = 0x11D4
	profilingEnd     = 0x1283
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
	samplerMipFilter  = 0x1155
	samplerMaxDetail  = 0x1157

	addressNone           = 0x1130
	addressClamp          = 0x1132
	addressMirroredRepeat = 0x1134
	filterNearest         = 0x1140
	filterLinear          = 0x1141
)

// Flags and types of a memory object.
const (
	memCopyHostPtr        = 1 << 5
	memKernelReadAndWrite = 1 << 12

	memObjectBuffer    = 0x10F0
	memObjectImage2D   = 0x10F1
	memObjectImage3D   = 0x10F2
	memObjectLastImage = 0x10F6
	memObjectPipe      = 0x10F7
)

// States of a program.
const (
	buildSuccess     = 0
	binaryNone       = 0
	binaryExecutable = 4
)

// Targets of an OpenGL texture.
const (
	glTexture2D        = 0x0DE1
	glTexture3D        = 0x806F
	glTextureRectangle = 0x84F5
	glFirstCubeFace    = 0x8515
	glLastCubeFace     = 0x851A

	// These came with OpenCL 1.2.
	glTexture1D      = 0x0DE0
	glTexture1DArray = 0x8C18
	glTexture2DArray = 0x8C1A
	glTextureBuffer  = 0x8C2A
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
