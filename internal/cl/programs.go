package cl

// Values of param_name that concern building.
const (
	DeviceProfile                    = 0x102E
	DeviceNativeFloatWidth           = 0x103A
	DeviceOpenCLCVersion             = 0x103D
	DeviceNonUniformWorkGroupSupport = 0x1065
	DeviceOpenCLCAllVersions         = 0x1066
	DeviceOpenCLCFeatures            = 0x106F

	ProgramContext     = 0x1161
	ProgramBinarySizes = 0x1165
	ProgramBinaries    = 0x1166
	ProgramKernelNames = 0x1168
	ProgramIL          = 0x1169

	ProgramBuildStatus        = 0x1181
	ProgramBuildOptions       = 0x1182
	ProgramGlobalVariableSize = 0x1185
	ProgramBinaryType         = 0x1184

	KernelProgram    = 0x1194
	KernelAttributes = 0x1195
)

// BuildSuccess is a value of cl_build_status.
const BuildSuccess = 0

// NameVersion is a cl_name_version.
type NameVersion struct {
	Version Version
	Name    [64]byte
}
