//go:build linux

package real_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	python  = "/usr/bin/python3" // Debian's, which sees Debian's modules
	squares = "[0, 1, 4, 9, 16, 25]\n"
)

func TestClinfo(t *testing.T) {
	aloneAndTogether(t, func(t *testing.T, s setup) {
		report := s.same("clinfo", "--raw").Silent().Stdout
		for _, line := range s.eachPlatform("CL_PLATFORM_NAME +") {
			assert.Regexp(t, line, report)
		}
		assert.Regexp(t, `CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE +\d`, report, "it builds a kernel for this")
		assert.Regexp(t, `CL_ICDL_NAME +clmux`, report)
	})
}

func TestClinfoFindsTheDefaultPlatform(t *testing.T) {
	assert.Regexp(t, `clCreateContext\(NULL, \.\.\.\) \[default\] +Success`, with(t, harness.PoCL).RunTool("clinfo").Silent().Stdout)
}

func (s setup) pyopencl(mode string, driver harness.RealDriver) []string {
	harness.NeedFile(s.t, "/usr/lib/python3/dist-packages/pyopencl")
	s.Env["PYOPENCL_NO_CACHE"], s.Env["PYTHONWARNINGS"] = "1", "ignore:Non-empty compiler output"
	return []string{absolute(s.t, "testdata/kernel.py"), mode, driver.Platform}
}

func TestPyopenclInForkedWorkers(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s setup, driver harness.RealDriver) {
		run := s.same
		if len(s.drivers) > 1 {
			// ocl-icd's sorting starts PoCL's and rusticl's threads in the parent, so its workers hang.
			run = s.RunTool
		}
		assert.Equal(t, strings.Repeat(squares, 3), run(python, s.pyopencl("fork", driver)...).Silent().Stdout)
	})
}

func TestPyopenclInSpawnedWorkers(t *testing.T) {
	s := with(t, harness.RealDrivers...)
	assert.Equal(t, strings.Repeat(squares, 3), s.same(python, s.pyopencl("spawn", harness.PoCL)...).Silent().Stdout)
}

// A child would hang in exit if sorting these had started PoCL's or rusticl's threads.
func TestAForkedPyopenclChildExits(t *testing.T) {
	t.Parallel()
	for _, rusticl := range []string{"", "llvmpipe"} {
		t.Run("RUSTICL_ENABLE="+rusticl, func(t *testing.T) {
			s := with(t, harness.PoCL, harness.Rusticl, harness.Clover)
			delete(s.Env, "LP_CL") // with its CPU device, Clover hangs a child on the Khronos loader too
			s.Env["RUSTICL_ENABLE"] = rusticl
			assert.Equal(t, squares, s.RunTool(python, s.pyopencl("os.fork", harness.PoCL)...).Silent().Stdout)
		})
	}
}

const transposeOnDevice = "format=yuv420p,hwupload,transpose_opencl=clock,hwdownload,format=yuv420p"

func ffmpegArguments(filters string, options ...string) []string {
	return slices.Concat(options, []string{
		"-nostdin", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=64x48", "-frames:v", "2", "-vf", filters, "-f", "framemd5", "-",
	})
}

func TestFFmpegFiltersAsOnTheCPU(t *testing.T) {
	harness.Slow(t)
	onEachDriver(t, func(t *testing.T, s setup, driver harness.RealDriver) {
		if driver.Name == harness.Clover.Name {
			t.Skip("Clover's compiler aborts on ffmpeg's kernels, on any loader")
		}
		want := s.RunTool("ffmpeg", ffmpegArguments("format=yuv420p,transpose=clock")...).Silent().Lines("0,")
		require.Len(t, want, 2)
		result := s.same("ffmpeg", ffmpegArguments(transposeOnDevice,
			"-init_hw_device", "opencl=cl:,platform_name="+driver.Platform, "-filter_hw_device", "cl")...)
		assert.Equal(t, want, result.Lines("0,"))
	})
}

func TestCLBlast(t *testing.T) {
	harness.Slow(t)
	harness.NeedFile(t, "/usr/include/clblast_c.h")
	program := harness.Program(t, "testdata/clblast.c", "-lclblast")
	aloneAndTogether(t, func(t *testing.T, s setup) {
		// The sum of i * (2i + 1) for i below 64.
		assert.ElementsMatch(t, s.eachPlatform("172704 on "), s.same(program).Lines("result "))
	})
}

func TestOpenCV(t *testing.T) {
	harness.Slow(t)
	harness.NeedFile(t, "/usr/lib/python3/dist-packages/cv2*")
	onEachDriver(t, func(t *testing.T, s setup, driver harness.RealDriver) {
		// OpenCV falls back to the CPU in silence, so a layer shows each launch, and a failed one is an error.
		const launch = "clEnqueueNDRangeKernel"
		s.Env["OPENCL_LAYERS"] = s.Layer(harness.Layer{Name: "spy", Length: harness.SlotsOf("3.0"), Only: []string{launch}}).Path
		s.Env["OPENCV_OPENCL_DEVICE"], s.Env["OPENCV_OPENCL_RAISE_ERROR"] = driver.Platform+"::", "1"
		s.Env["OPENCV_OPENCL_CACHE_ENABLE"] = "0"
		result := s.same(python, absolute(t, "testdata/opencv.py"))
		assert.Len(t, result.Lines("layer spy "+launch), 2)
	})
}

func TestAJVMKeepsHandlingItsOwnFaults(t *testing.T) {
	harness.Slow(t)
	jna, classes := harness.NeedFile(t, "/usr/share/java/jna.jar"), t.TempDir()
	harness.NewSerial(t).Exec(harness.NeedTool(t, "javac"), "-Xlint:all,-path", "-Werror", "-cp", jna, "-d", classes, absolute(t, "testdata/Host.java")).Silent()
	aloneAndTogether(t, func(t *testing.T, s setup) {
		// On any loader, PoCL's handler skips a division by zero in the host too, unless a SIGSEGV happens to remove it first.
		s.Env["POCL_SIGFPE_HANDLER"] = "0"
		ours := s.same("java", "-cp", jna+":"+classes, "Host").Silent()
		assert.ElementsMatch(t, s.eachPlatform("[1, 4, 9, 16] on "), ours.Lines("result "))
		assert.Contains(t, ours.Stdout, "faults handled")
	})
}
