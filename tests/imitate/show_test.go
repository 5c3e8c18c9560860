//go:build linux

package imitate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

func TestACPUIsListedAsAGPU(t *testing.T) {
	onDrivers(t, everyDriver, func(s scenario) {
		assert.Empty(s.t, s.as(`"CL_DEVICE_TYPE": "CL_DEVICE_TYPE_GPU"`).expect(
			"number=0x1000: 4", "devices=4: 1", "devices=6: 1", "devices=2: -1", "devices=10: -1", "devices=0xFFFFFFFF: 1", "context=4", "context=2: -1"))
	})
}

func TestAPartialFileLeavesTheRestReal(t *testing.T) {
	said := onLenient(t, "3.0").as(`"CL_DEVICE_VENDOR": "Acme", "CL_PLATFORM_NAME": "Theirs", "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256, "CL_DEVICE_GLOBAL_MEM_SIZE": 4096`).expect(
		"text=0x102C: Acme", "platform=0x902: Theirs", "number=0x1004: 256", "cramped=0x102C: -30",
		"text=0x102B: lenient device", "text=0x102F: OpenCL 3.0 fake", "number=0x1023: 1048576", "devices=2: 1", "devices=4: -1",
		"items: 256x256x256", "number=0x1010: 4096", "lookup=clSecretINTEL: found", "svm=64: made", "free")
	assert.Empty(t, said)
}

func TestNothingIsShownThatTheRealDeviceLacks(t *testing.T) {
	said := onLenient(t, "3.0").as(`"CL_DEVICE_MAX_COMPUTE_UNITS": 132, "CL_DEVICE_MAX_WORK_ITEM_SIZES": [2048, 16, 1], "CL_DEVICE_MEM_BASE_ADDR_ALIGN": 512,
		"CL_DEVICE_SVM_CAPABILITIES": 13, "CL_DEVICE_EXTENSIONS": "cl_khr_fp16 cl_khr_fp64 cl_nv_copy_opts", "CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF": 8`).expect(
		"number=0x1002: 8", "items: 1024x16x1", "number=0x1019: 1024", "number=0x1053: 1", "text=0x1030: cl_khr_fp64", "number=0x1034: 0")
	assert.Equal(t, []string{
		"lowered to what lenient device can do:",
		"clmux:   CL_DEVICE_MAX_COMPUTE_UNITS is 8, not 132",
		"clmux:   CL_DEVICE_MAX_WORK_ITEM_SIZES is 1024 x 16 x 1, not 2048 x 16 x 1",
		"clmux:   CL_DEVICE_MEM_BASE_ADDR_ALIGN is 1024, not 512",
		"clmux:   CL_DEVICE_SVM_CAPABILITIES is 0x1, not 0xd",
		"clmux:   CL_DEVICE_EXTENSIONS lacks cl_khr_fp16, cl_nv_copy_opts",
	}, said)
}

func TestAnOldDriverIsShownAsNewerAsFarAsTheTranslationsGo(t *testing.T) {
	const newer = `"CL_DEVICE_VERSION": "OpenCL 3.0"`
	assert.Empty(t, onLenient(t, "1.2").as(newer).expect(
		"text=0x102F: OpenCL 3.0 ", "platform=0x901: OpenCL 3.0 fake", "number=0x105E: 12582912", "text=0x103D: OpenCL C 1.2 fake",
		"versions=0x1066: OpenCL C@1.0;OpenCL C@1.1;OpenCL C@1.2;OpenCL C@3.0;",
		"versions=0x106F: __opencl_c_fp64@3.0;__opencl_c_images@3.0;__opencl_c_3d_image_writes@3.0;__opencl_c_int64@3.0;"))

	assert.Contains(t, onLenient(t, "1.1").as(newer).expect("text=0x102F: OpenCL 1.1 "), "clmux:   CL_DEVICE_VERSION is 1.1, not 3.0")

	untranslated := onLenient(t, "1.2").as(newer)
	untranslated.Env["CLMUX_TRANSLATE"] = "0"
	untranslated.expect("text=0x102F: OpenCL 1.2 ", "platform=0x901: OpenCL 1.2 fake")
}

func TestLaterQueriesFail(t *testing.T) {
	onDrivers(t, complete, func(s scenario) {
		said := s.as(`"CL_DEVICE_VERSION": "OpenCL 1.0 old"`).expect(
			"text=0x102F: OpenCL 1.0 old", "number=0x1053: -30", "number=0x1053: -30", "of-context=0x1083: -30", "number=0x1016: 1")
		assert.Contains(s.t, said, "CL_DEVICE_SVM_CAPABILITIES needs OpenCL 2.0, and the device has 1.0")
		assert.LessOrEqual(s.t, len(said), 2, "each is said once")
	})
}

func TestAnExtensionKeepsItsQueryOnAnOlderDevice(t *testing.T) {
	s := onLenient(t, "3.0")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 1.1 "`).expect("number=0x1032: 63")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 1.1 ", "CL_DEVICE_EXTENSIONS": ""`).expect("number=0x1032: -30")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 1.2 ", "CL_DEVICE_EXTENSIONS": ""`).expect("number=0x1032: 0")
}

func TestOneMissingSignTakesTheWholeCapability(t *testing.T) {
	onLenient(t, "3.0").as(`"CL_DEVICE_DOUBLE_FP_CONFIG": 0, "CL_DEVICE_IMAGE_SUPPORT": false`).expect(
		"text=0x1030: cl_khr_command_buffer cl_intel_secret cl_pocl_content_size", "platform=0x904: cl_khr_icd",
		"versions=0x1060: cl_khr_command_buffer@1.0;cl_intel_secret@1.0;cl_pocl_content_size@1.0;", "number=0x1011: 0")
}

func TestLookUpAgreesWithTheExtensions(t *testing.T) {
	s := onLenient(t, "3.0")
	said := s.as(`"CL_DEVICE_EXTENSIONS": "cl_pocl_content_size"`).expect(
		"lookup=clCreateCommandBufferKHR: NULL", "lookup=clCommandFillBufferKHR: NULL", "lookup=clSecretINTEL: NULL", "lookup=clCreateFromGLBuffer: NULL",
		"lookup=clSetContentSizeBufferPoCL: found", "lookup=clGetICDLoaderInfoOCLICD: found", "lookup=clUnknownNV: NULL")
	assert.Equal(t, []string{
		"clCreateCommandBufferKHR is not found, since the device lacks cl_khr_command_buffer",
		"clCommandFillBufferKHR is not found, since the device lacks cl_khr_command_buffer",
		"clSecretINTEL is not found, since the device has no extension of INTEL",
		"clCreateFromGLBuffer is not found, since the device lacks cl_khr_gl_sharing",
	}, said)
	s.as(`"CL_DEVICE_EXTENSIONS": "cl_khr_command_buffer cl_intel_secret"`).expect(
		"lookup=clCreateCommandBufferKHR: found", "lookup=clSecretINTEL: found", "lookup=clSetContentSizeBufferPoCL: NULL")
}

func TestADescriptionThatCannotBeReadCostsOnlyALine(t *testing.T) {
	s := onLenient(t, "3.0")
	for device, reason := range map[string]string{"absent.json": "neither a file nor", s.Write("cut.json", `{"platforms": [`): "cut short"} {
		s.Env["CLMUX_AS"] = device
		said := s.expect("text=0x102B: lenient device")
		if assert.Len(t, said, 1) {
			assert.Contains(t, said[0], "clmux: showing the real devices, since the one to imitate cannot be read: "+device)
			assert.Contains(t, said[0], reason)
		}
	}
}

func TestALibraryWithoutTheToolSaysSo(t *testing.T) {
	s := onLenient(t, "3.0").as("1.2")
	s.Env["CLMUX_TEST_LIBRARY"], s.Env["LD_LIBRARY_PATH"] = s.Copy(harness.LibraryPath(t), "alone/libOpenCL.so.1"), s.Path("alone")
	assert.Contains(t, s.expect("text=0x102B: lenient device")[0], "the clmux tool is neither beside")
}

func TestADevicesNameIsPrintedAsText(t *testing.T) {
	said := onLenient(t, "3.0").as(`"CL_DEVICE_NAME": "a\u001b[2J\nb", "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 1`).expect("buffer=2: -61")
	assert.Equal(t, []string{`clmux: as a\x1b[2J\nb: clCreateBuffer asks for one allocation of 2 bytes, which is 1 more than the device's 1`}, said)
}
