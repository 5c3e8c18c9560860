//go:build linux

package real_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// traced runs a program with and without tracing, requires the same output, and returns the report.
func (s setup) traced(name string, args ...string) harness.TraceReport {
	s.t.Helper()
	delete(s.Env, "CLMUX_TRACE")
	want := s.RunTool(name, args...).OK().Stdout
	require.NotEmpty(s.t, want)
	require.NoError(s.t, os.RemoveAll(s.Path("traces")))
	s.Env["CLMUX_TRACE"] = s.Path("traces")
	assert.Equal(s.t, want, s.RunTool(name, args...).OK().Stdout)
	delete(s.Env, "CLMUX_TRACE")
	report := s.TraceReport("traces")
	assert.Empty(s.t, report.UsesAfterRelease)
	assert.Empty(s.t, report.Unreturned)
	require.NotEmpty(s.t, report.Kernels)
	return report
}

func assertAllTimed(t *testing.T, report harness.TraceReport) {
	t.Helper()
	for _, process := range report.Processes {
		assert.Zero(t, process.Untimed)
	}
	assert.Positive(t, report.Kernels[0].Total)
}

func TestTracingPyopenclInForkedWorkers(t *testing.T) {
	s := with(t, harness.PoCL)
	report := s.traced(python, s.pyopencl("fork", harness.PoCL)...)
	assertAllTimed(t, report)
	assert.Greater(t, len(report.Processes), 1)
	assert.Equal(t, 3, report.Kernels[0].Count)
}

func TestTracingFFmpeg(t *testing.T) {
	harness.Slow(t)
	report := with(t, harness.PoCL).traced("ffmpeg", ffmpegArguments(transposeOnDevice, "-init_hw_device", "opencl=cl", "-filter_hw_device", "cl")...)
	assertAllTimed(t, report)
	assert.Equal(t, 2*3, harness.Named(report.Kernels, "transpose").Timed, "two frames of three planes")
	assert.EqualValues(t, 2*64*48*3/2, harness.Named(report.Transfers, "WriteImage").Bytes)
}

func TestOpenCVIsCorrectButForWhatItKeepsUntilExit(t *testing.T) {
	harness.Slow(t)
	harness.NeedFile(t, "/usr/lib/python3/dist-packages/cv2*")
	s := with(t, harness.PoCL)
	s.Env["OPENCV_OPENCL_DEVICE"], s.Env["OPENCV_OPENCL_CACHE_ENABLE"] = harness.PoCL.Platform+"::", "0"
	assert.NotEmpty(t, s.traced(python, absolute(t, "testdata/opencv.py")).Leaks)
	s.Run(harness.Built(t, "clmux"), "report", "traces", "--ignore", "leaks:libopencv_core").OK()
}

func TestTracingCLBlast(t *testing.T) {
	harness.Slow(t)
	harness.NeedFile(t, "/usr/include/clblast_c.h")
	report := with(t, harness.PoCL).traced(harness.Program(t, "testdata/clblast.c", "-lclblast"))
	assertAllTimed(t, report)
	assert.Contains(t, report.Kernels[0].Name, "X")
}

func TestTracingAKernelOnEachDriverInOneProcess(t *testing.T) {
	report := with(t, harness.RealDrivers...).traced(harness.Program(t, "testdata/kernel.c"))
	assert.Len(t, report.Kernels, len(harness.RealDrivers))
	assert.Positive(t, report.Kernels[0].Timed)
}
