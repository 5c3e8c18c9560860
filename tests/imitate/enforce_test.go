//go:build linux

package imitate

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestWorkGroupsAreLimited(t *testing.T) {
	onDrivers(t, everyDriver, func(s scenario) {
		said := s.as(`"CL_DEVICE_MAX_WORK_GROUP_SIZE": 16, "CL_DEVICE_MAX_WORK_ITEM_SIZES": [16, 4, 2]`).expect(
			"kernel", "of-kernel=0x11B0: 16", "launch=1,64,16: 16x1x1", "launch=1,64,32: -54", "launch=1,64,64: -54", "launch=2,8,8,8,4: -54", "launch=2,8,8,2,8: -55",
			// The driver must not choose more either.
			"launch=1,1024: 16x1x1", "launch=1,1000: 10x1x1", "launch=3,2,64,64: 2x4x2")
		assert.Equal(s.t, []string{
			"kernel blur has a work-group of 32, which is 16 more than the device's 16",
			"kernel blur has, in dimension 1, a local size of 8, which is 4 more than the device's 4",
		}, said)
	})
}

func TestOlderDevicesRefuseNewerLaunches(t *testing.T) {
	s := onLenient(t, "3.0")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 1.2 "`).expect("kernel", "launch=1,10,4: -54", "launch=1,0: -63", "local=0: -51", "launch=1,12,4: 4x1x1", "launch=1,12: 12x1x1")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 2.1 "`).expect("kernel", "launch=1,10,4: 4x1x1", "launch=1,0: 0x1x1")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 3.1 "`).expect("kernel", "local=0")
}

func TestLocalMemoryIsLimited(t *testing.T) {
	// Mesa's drivers misreport a kernel's own local variables.
	onDrivers(t, append([]harness.RealDriver{harness.Oclgrind}, complete...), func(s scenario) {
		said := s.as(`"CL_DEVICE_LOCAL_MEM_SIZE": 1024`).expect(
			"kernel", "local=624", "launch=1,1,1: 1x1x1", "local=628", "launch=1,1,1: -5", "task: -5", "local=8", "launch=1,1,1: 1x1x1",
			"all-kernels", "local=1024", "launch=1,1,1: -5")
		assert.Equal(s.t, []string{"kernel blur needs 1028 bytes of local memory, which is 4 more than the device's 1024"}, said)
	})
}

func TestACloneKeepsItsArgumentsSizes(t *testing.T) {
	onDrivers(t, everyDriver, func(s scenario) {
		s.as(`"CL_DEVICE_LOCAL_MEM_SIZE": 1024`).expect("kernel", "local=2048", "clone", "launch=1,1,1: -5", "local=4", "launch=1,1,1: 1x1x1")
	})
}

func TestConstantMemoryIsLimited(t *testing.T) {
	onDrivers(t, append([]harness.RealDriver{harness.Rusticl, harness.Oclgrind}, complete...), func(s scenario) {
		said := s.as(`"CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": 4096`).expect(
			"kernel", "buffer=4096", "buffer=4100", "sub=1,0,1024",
			"constant=0", "launch=1,1,1: 1x1x1", "constant=1", "launch=1,1,1: -5", "constant=2", "launch=1,1,1: 1x1x1")
		assert.Equal(s.t, []string{"kernel blur has a constant buffer of 4100 bytes, which is 4 more than the device's 4096"}, said)
		said = s.as(`"CL_DEVICE_MAX_CONSTANT_ARGS": 1`).expect("kernel", "launch=1,1,1: -5")
		assert.Contains(s.t, said, "kernel blur has 2 constant arguments, which is 1 more than the device's 1")
	})
}

func TestAllocationsAreLimitedAloneAndTogether(t *testing.T) {
	onDrivers(t, everyDriver, func(s scenario) {
		said := s.as(`"CL_DEVICE_MAX_MEM_ALLOC_SIZE": 4096, "CL_DEVICE_GLOBAL_MEM_SIZE": 10000`).expect(
			"buffer=4097: -61", "buffer=4096", "buffer=4096", "buffer=2000: -4", "buffer=1808", "buffer=1: -4",
			"retain=0", "release=0", "buffer=4096: -4", "release=0", "buffer=4096",
			// A sub-buffer takes nothing, but keeps its parent.
			"sub=1,0,64", "release=1", "buffer=4096: -4", "release=4", "buffer=4096")
		assert.Equal(s.t, []string{
			"clCreateBuffer asks for one allocation of 4097 bytes, which is 1 more than the device's 4096",
			"clCreateBuffer brings the memory in use to 10192 bytes, which is 192 more than the device's 10000",
		}, said)
	})
}

func TestSVMAndImagesCountAsMemory(t *testing.T) {
	onDrivers(t, complete, func(s scenario) {
		s.as(`"CL_DEVICE_MAX_MEM_ALLOC_SIZE": 8192, "CL_DEVICE_GLOBAL_MEM_SIZE": 10000`).expect(
			"svm=8193: NULL", "svm=8192: made", "buffer=4096: -4", "free",
			"image=0x10F1,64,64: -4", "image=0x10F1,32,64", "buffer=4096: -4", "release=0", "buffer=4096")
	})
}

func TestSubBuffersNeedTheDevicesAlignment(t *testing.T) {
	onDrivers(t, everyDriver, func(s scenario) {
		said := s.as(`"CL_DEVICE_MEM_BASE_ADDR_ALIGN": 65536`).expect("buffer=20000", "sub=0,4096,4: -13", "sub=0,8192,4")
		assert.Equal(s.t, []string{"a sub-buffer begins at byte 4096, and the device needs a multiple of 8192"}, said)
	})
}

func TestImagesAreLimitedByTheirOwnType(t *testing.T) {
	onDrivers(t, complete, func(s scenario) {
		said := s.as(`"CL_DEVICE_IMAGE2D_MAX_WIDTH": 64, "CL_DEVICE_IMAGE2D_MAX_HEIGHT": 32, "CL_DEVICE_IMAGE3D_MAX_WIDTH": 16, "CL_DEVICE_IMAGE3D_MAX_HEIGHT": 8,
			"CL_DEVICE_IMAGE3D_MAX_DEPTH": 4, "CL_DEVICE_IMAGE_MAX_ARRAY_SIZE": 2, "CL_DEVICE_IMAGE_MAX_BUFFER_SIZE": 128`).expect(
			"buffer=4096", "image=0x10F1,64,32", "image=0x10F1,65,32: -40", "image=0x10F1,64,33: -40", "image2d=65,1: -40",
			"image=0x10F2,16,8,4", "image=0x10F2,17,8,4: -40", "image=0x10F2,16,9,4: -40", "image=0x10F2,16,8,5: -40",
			"image=0x10F3,64,32,0,2", "image=0x10F3,64,32,0,3: -40", "image=0x10F4,64", "image=0x10F4,65: -40", "image=0x10F5,64,0,0,3: -40",
			"image=0x10F6,128,0,0,0,1", "image=0x10F6,129,0,0,0,1: -40")
		assert.Contains(s.t, said, "an image has a width of 65, which is 1 more than the device's 64")
	})
}

func TestTheMinimumDevicesLackEveryOptionalFeature(t *testing.T) {
	onDrivers(t, complete, func(s scenario) {
		for _, device := range []string{"1.1", "1.2", "3.0", "1.1-embedded", "1.2-embedded", "3.0-embedded"} {
			said := s.as(device).expect("image2d=1,1: -59", "formats: 0", "svm=4: NULL", "queue=1: -35", "queue=2", "kernel", "launch=1,2,2: -54", "launch=1,2: 1x1x1")
			assert.Contains(s.t, strings.Join(said, "\n"), "no image format is listed, since the device lacks support for images")
		}
	})
}

func TestSVMFlagsAndImagesOfBuffersNeedTheirFeatures(t *testing.T) {
	s := onLenient(t, "3.0")
	s.as(`"CL_DEVICE_SVM_CAPABILITIES": 1`).expect("svm=4,1024: NULL", "svm=4: made", "free", "kernel", "exec-info=0x11B7,1: -59", "exec-info=0x11B7,0")
	s.as("3.0").expect("kernel", "exec-info=0x11B6: -59", "exec-info=0x4200", "of-queue=0x1095: 0", "of-pipe=0x1120: -38", "queue=0x81")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 1.2 ", "CL_DEVICE_EXTENSIONS": ""`).expect("buffer=64", "image=0x10F1,4,4,0,0,1: -65")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 2.0 ", "CL_DEVICE_EXTENSIONS": ""`).expect("buffer=64", "image=0x10F1,4,4,0,0,1")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 3.0 ", "CL_DEVICE_EXTENSIONS": ""`).expect("buffer=64", "image=0x10F1,4,4,0,0,1: -59")
}

func TestImageFormatsAgreeWithTheExtensions(t *testing.T) {
	s := onLenient(t, "3.0")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 3.0 ", "CL_DEVICE_EXTENSIONS": "", "CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS": 0`).expect(
		"formats: 1", "first-format: 4277", "depth: -10", "formats=4,0x10F2: 1", "formats=2,0x10F2: 0", "formats=0x1000: 0")
	s.as(`"CL_DEVICE_VERSION": "OpenCL 2.0 ", "CL_DEVICE_EXTENSIONS": ""`).expect(
		"formats: 2", "first-format: 4285", "depth", "formats=2,0x10F2: 2", "formats=0x1000: 2")
}

func TestARequiredSizeIsCheckedButLeftToTheDriver(t *testing.T) {
	s := onLenient(t, "3.0")
	s.Env["LENIENT_REQUIRES"] = "1"
	// Without a local size, this driver makes one work-group.
	s.as(`"CL_DEVICE_MAX_WORK_GROUP_SIZE": 8`).expect("kernel", "launch=1,64: 64x1x1")
	s.as(`"CL_DEVICE_MAX_WORK_GROUP_SIZE": 4`).expect("kernel", "launch=1,64: -54")
}

func TestSubGroupsFitTheWorkGroup(t *testing.T) {
	onLenient(t, "3.0").as(`"CL_DEVICE_MAX_WORK_GROUP_SIZE": 64`).expect("kernel", "sub-groups=0x11B9: 4", "sub-groups=0x11B8,4: 64", "sub-groups=0x11B8,5: 0")
}

func TestAKernelPrefersTheDevicesMultiple(t *testing.T) {
	onLenient(t, "3.0").as(`"CL_DEVICE_VERSION": "OpenCL 1.2 ", "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": 32`).expect("kernel", "of-kernel=0x11B3: 32")
}

func TestSVMInConstantMemoryHasItsOwnSize(t *testing.T) {
	onDrivers(t, complete, func(s scenario) {
		s.as(`"CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": 4096`).expect(
			"kernel", "svm=8192: made", "svm-constant", "launch=1,1,1: -5", "free", "svm=64: made", "svm-constant", "launch=1,1,1: 1x1x1", "free")
	})
}

func TestOnlyTheShownComputeUnitsArePartitioned(t *testing.T) {
	s := newScenario(t)
	s.AddReal(harness.PoCL)
	s.Env["POCL_MAX_PTHREAD_COUNT"] = "8"
	s.as(`"CL_DEVICE_MAX_COMPUTE_UNITS": 4`).expect(
		"number=0x1043: 4", "partition=0x1086,2: 2;2;", "partition=0x1086,3: 3;", "partition=0x1086,5: -18", "partition=0x1087,1,3: 1;3;", "partition=0x1087,2,3: -68")
}

func TestRowsAndFlagsMustSuitTheDevice(t *testing.T) {
	s := onLenient(t, "3.0")
	s.as(`"CL_DEVICE_IMAGE_PITCH_ALIGNMENT": 256`).expect("buffer=4096", "image=0x10F1,100,1,0,0,1: -39", "image=0x10F1,256,1,0,0,1", "image=0x10F1,100,1")
	s.as("1.1").expect("buffer=4,256: -30", "buffer=4,4")
	s.as("1.2").expect("buffer=4,256")
}

func TestEveryLaterFunctionIsRefusedAndNoOther(t *testing.T) {
	for _, version := range []string{"1.1", "1.2", "2.1", "3.0"} {
		t.Run(version, func(t *testing.T) {
			s := newScenario(t)
			s.AddDriver(harness.Driver{Name: "new"})
			sweep := s.as(`"CL_DEVICE_VERSION": "OpenCL ` + version + ` "`).Sweep()["new"]
			for _, f := range harness.Native().Swept() {
				if refused := harness.Refused(f, cmp.Or(f.Refusal, "CL_INVALID_OPERATION")); f.Since > version && (!f.Extension || f.Name == "clCreateFromGLTexture") {
					assert.Equal(t, refused, sweep[f.Name], f.Name)
				} else if version == "1.1" && slices.Contains([]string{"clCreateBuffer", "clCreateSubBuffer", "clCreateImage2D", "clCreateImage3D"}, f.Name) {
					assert.Equal(t, "returned -30", sweep[f.Name], "the sweep's flags include some of 1.2")
				} else {
					assert.NotContains(t, sweep[f.Name], "returned", f.Name)
				}
			}
		})
	}
}

func TestTheFunctionsOfAbsentExtensionsAreRefused(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(harness.Driver{Name: "new"})
	s.Env["CLMUX_DEBUG"], s.Env["CLMUX_LOG"] = "errors", s.Path("log")
	sweep := s.as(`"CL_DEVICE_EXTENSIONS": "cl_khr_egl_image"`).Sweep()["new"]
	assert.Equal(t, "returned -59", sweep["clCreateFromGLBuffer"])
	assert.Equal(t, "returned -30", sweep["clCreateSubDevicesEXT"])
	assert.Equal(t, harness.Intact, sweep["clCreateFromEGLImageKHR"])
	log, err := os.ReadFile(s.Path("log"))
	require.NoError(t, err)
	assert.Contains(t, string(log), "as small: clCreateFromGLBuffer needs cl_khr_gl_sharing, which the device lacks")
}

func TestTheSuggestedSizeIsThatOfALaunch(t *testing.T) {
	onLenient(t, "3.1").as(`"CL_DEVICE_MAX_WORK_GROUP_SIZE": 16`).expect("kernel", "suggested=1000: 10", "launch=1,1000: 10x1x1")
}

func TestThreadsLeaveNothingCharged(t *testing.T) {
	said := onLenient(t, "3.0").as(`"CL_DEVICE_MAX_WORK_GROUP_SIZE": 1, "CL_DEVICE_GLOBAL_MEM_SIZE": 4016`).expect("kernel", "threads=1000,500", "buffer=4000", "buffer=1: -4")
	assert.Len(t, said, 3)
}

func TestCallsAndRefusalsAllocateNothing(t *testing.T) {
	s := onLenient(t, "3.0").as(`"CL_DEVICE_MAX_WORK_GROUP_SIZE": 1, "CL_DEVICE_GLOBAL_MEM_SIZE": 4016`)
	kib, err := strconv.Atoi(s.run("kernel", "growth=1000,20000").Lines("growth=1000,20000: ")[0])
	require.NoError(t, err)
	assert.Less(t, kib, 64)
}

func TestTheReportGivesTheReasonAndItsLine(t *testing.T) {
	onDrivers(t, []harness.RealDriver{harness.PoCL}, func(s scenario) {
		s.Env["CLMUX_TRACE"] = s.Mkdir("traces")
		said := s.as(`"CL_DEVICE_VERSION": "OpenCL 1.1 ", "CL_DEVICE_MAX_WORK_GROUP_SIZE": 1`).expect("kernel", "launch=1,8,8: -54")
		const reason = "kernel blur has a work-group of 8, which is 7 more than the device's 1"
		assert.Equal(s.t, []string{reason}, said, "the tracer's own calls are not refused")
		delete(s.Env, "CLMUX_TRACE")
		failures := s.TraceReport(s.Path("traces")).Failures
		require.Len(s.t, failures, 1)
		assert.Contains(s.t, failures[0].Message, reason)
		failures[0].Caller.AssertAt(s.t, "testdata/steps.c", "launch", "launch")
	})
}
