package shown

import (
	"strings"

	"clmux/internal/cl"
)

// capabilities keeps a partial description consistent. Each row has the signs of one capability, a colon, and what
// else goes when one of the signs is missing. A sign is a version, an extension, a query or a feature of OpenCL C. One
// that begins with ? counts only if no earlier one is described, since some drivers lack it although they have the capability.
const capabilities = `
cl_khr_fp64 CL_DEVICE_DOUBLE_FP_CONFIG ?__opencl_c_fp64 : cl_amd_fp64 __opencl_c_ext_fp64_*
	CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT;
cl_khr_fp16 ?CL_DEVICE_HALF_FP_CONFIG : __opencl_c_fp16 __opencl_c_ext_fp16_*
	CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT;
CL_DEVICE_IMAGE_SUPPORT ?__opencl_c_images : cl_khr_3d_image_writes cl_khr_depth_images cl_khr_image2d_from_buffer
	cl_khr_mipmap_image* cl_khr_srgb_image_writes cl_ext_image_* __opencl_c_3d_image_writes __opencl_c_read_write_images
	CL_DEVICE_MAX_READ_IMAGE_ARGS CL_DEVICE_MAX_WRITE_IMAGE_ARGS CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS CL_DEVICE_MAX_SAMPLERS
	CL_DEVICE_IMAGE2D_MAX_WIDTH CL_DEVICE_IMAGE2D_MAX_HEIGHT CL_DEVICE_IMAGE3D_MAX_WIDTH CL_DEVICE_IMAGE3D_MAX_HEIGHT
	CL_DEVICE_IMAGE3D_MAX_DEPTH CL_DEVICE_IMAGE_MAX_BUFFER_SIZE CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
	CL_DEVICE_IMAGE_PITCH_ALIGNMENT CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT;
cl_khr_3d_image_writes ?__opencl_c_3d_image_writes :;
2.0 CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS ?__opencl_c_read_write_images :;
2.0 CL_DEVICE_SVM_CAPABILITIES :;
2.0 CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT :;
2.0 CL_DEVICE_PIPE_SUPPORT CL_DEVICE_MAX_PIPE_ARGS ?__opencl_c_pipes :
	CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS CL_DEVICE_PIPE_MAX_PACKET_SIZE;
2.0 CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES CL_DEVICE_MAX_ON_DEVICE_QUEUES ?__opencl_c_device_enqueue : CL_DEVICE_MAX_ON_DEVICE_EVENTS
	CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE;
2.0 CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT ?__opencl_c_generic_address_space :;
2.0 CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT ?__opencl_c_work_group_collective_functions :;
2.0 CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE ?__opencl_c_program_scope_global_variables : CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE;
CL_DEVICE_MAX_NUM_SUB_GROUPS ?__opencl_c_subgroups : cl_khr_subgroup* CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS;
CL_DEVICE_IL_VERSION : cl_khr_il_program cl_khr_spirv_*`

const featurePrefix = "__opencl_c_"

// eachCapability visits each row of capabilities. whole includes the signs.
func eachCapability(visit func(signs, whole []string)) {
	for row := range strings.SplitSeq(capabilities, ";") {
		signs, rest, _ := strings.Cut(row, ":")
		visit(strings.Fields(signs), strings.Fields(strings.ReplaceAll(signs, "?", "")+rest))
	}
}

func (m *Model) dropMissingCapabilities() {
	var zeroed []uint32
	var dropped []string
	eachCapability(func(signs, whole []string) {
		if !m.missesSign(signs) {
			return
		}
		for _, name := range whole {
			if query := cl.Constants.Named(name); query == nil {
				dropped = append(dropped, name)
			} else if query.Value != cl.DeviceILVersion {
				zeroed = append(zeroed, query.Value)
			}
		}
	})
	m.zeroed, m.dropped = zeroed, dropped
}

func (m *Model) missesSign(signs []string) bool {
	hasSign := false
	for _, sign := range signs {
		sign, isWeak := strings.CutPrefix(sign, "?")
		version, isVersion := cl.VersionAfter(sign, "")
		switch query := cl.Constants.Named(sign); {
		case isWeak && hasSign:
		case isVersion && m.IsBefore(version), query != nil && m.Denies(query.Value):
			return true
		case isVersion:
		case query != nil:
			hasSign = hasSign || m.find(query.Value) != nil
		case strings.HasPrefix(sign, featurePrefix):
			return m.leavesOut(cl.DeviceOpenCLCFeatures, sign)
		case m.leavesOut(cl.DeviceExtensions, sign):
			return true
		default:
			hasSign = hasSign || m.lists(cl.DeviceExtensions, sign)
		}
	}
	return false
}

// hideFeaturesOf20 denies what a device of OpenCL 1.x claims of 2.0, since its compiler lacks that. SVM may be translated.
func (b *builder) hideFeaturesOf20() {
	eachCapability(func(signs, whole []string) {
		if signs[0] == "2.0" && signs[1] != "CL_DEVICE_SVM_CAPABILITIES" {
			b.zeroEach(whole)
		}
	})
}

// zeroEach answers with zeros the queries among some names.
func (b *builder) zeroEach(names []string) {
	for _, name := range names {
		if query := cl.Constants.Named(name); query != nil {
			b.zero(query.Value)
		}
	}
}
