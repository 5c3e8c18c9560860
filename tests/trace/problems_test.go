//go:build linux

package trace_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestLeaksAreFoundWhereTheyWereMade(t *testing.T) {
	onClockedDriverAndPoCL(t, func(t *testing.T, s traced) {
		report := s.record(portable, "leaks")
		require.ElementsMatch(t, []string{
			"3 buffers of 3 MiB in all, from clCreateBuffer", "1 event, from clEnqueueReadBuffer", "1 kernel, from clCreateKernel",
		}, report.Problems())
		for _, leak := range report.Leaks {
			leak.Caller.AssertAt(t, portable, "leaks", strings.Replace(leak.Type, "buffer", "buffers", 1))
		}
		result := s.tool("report", folder)
		assert.Equal(t, 1, result.Code)
		assert.Regexp(t, `Objects never released\n  3 buffers .*\n    in leaks \(portable.c:\d+\)\n`, result.Stdout)
	})
}

func TestLeaksOfKernelArraysImagesAndSVM(t *testing.T) {
	s := on(t, harness.PoCL)
	report := s.record(linux, "other_objects")
	assert.Equal(t, []string{
		"1 image of 2 KiB, from clCreateImage", "1 SVM allocation of 512 B, from clSVMAlloc", "3 kernels, from clCreateKernelsInProgram",
	}, report.Problems())
	assert.EqualValues(t, 16*4*16, harness.Named(report.Transfers, "WriteImage").Bytes)
	assert.Equal(t, []string{"slow", "quick", "picky"}, report.Builds[0].Kernels)
	image := s.calls("clCreateImage")[0].Arguments
	assert.Equal(t, "{CL_RGBA, CL_FLOAT}", image["image_format"])
	assert.Equal(t, "{CL_MEM_OBJECT_IMAGE2D, width=16, height=8, depth=0, array_size=0, row_pitch=0, slice_pitch=0, buffer=NULL}", image["image_desc"])
}

func TestUsesOfAReleasedObjectAreFound(t *testing.T) {
	onClockedDriverAndPoCL(t, func(t *testing.T, s traced) {
		report := s.record(portable, "use_after_release")
		require.Equal(t, []string{
			"clEnqueueReadBuffer was given a released memory object as buffer",
			"clEnqueueNDRangeKernel was given a released memory object as argument 0 of kernel quick",
		}, report.Problems())
		report.UsesAfterRelease[0].Caller.AssertAt(t, portable, "use_after_release", "use")
		report.UsesAfterRelease[0].ReleasedBy.AssertAt(t, portable, "use_after_release", "release")
		report.UsesAfterRelease[1].Caller.AssertAt(t, portable, "use_after_release", "launch")
	})
}

func TestTheCallThatCrashedIsFound(t *testing.T) {
	onClockedDriverAndPoCL(t, func(t *testing.T, s traced) {
		assert.Equal(t, syscall.SIGSEGV, s.run(portable, "crash").Signal)
		report := s.TraceReport(folder)
		require.Len(t, report.Unreturned, 1)
		assert.Contains(t, report.Unreturned[0].Message, "flags=CL_MEM_COPY_HOST_PTR, size=4096, host_ptr=0x10)")
		report.Unreturned[0].Caller.AssertAt(t, portable, "crash", "crash")
		assert.Equal(t, "running", report.Processes[0].Stage)
	})
}

func TestAHangIsFoundWhileItLastsAndAfterAKill(t *testing.T) {
	onClockedDriverAndPoCL(t, func(t *testing.T, s traced) {
		pid, kill := s.Start(append(harness.Launcher(), program(t, portable), "hang")...)
		s.AwaitHang(func() harness.Result { return s.tool("report", folder) })
		kill()

		report := s.TraceReport(folder)
		require.Len(t, report.Unreturned, 1)
		report.Unreturned[0].Caller.AssertAt(t, portable, "hang", "hang")
		assert.Contains(t, report.Unreturned[0].Message, fmt.Sprint("on thread ", pid, ","))
		assert.Contains(t, report.Unreturned[0].Message, "a user event that was never set, made in hang (portable.c:")
		assert.Contains(t, report.Unreturned[0].Message, "Not seen to end: kernel slow")
		assert.Contains(t, s.tool("report", "--calls", folder).Stdout, ") has not returned, from hang (portable.c:")
	})
}

func TestACrashWhileDriversLoadIsReported(t *testing.T) {
	s := onClockedDriver(t)
	s.AddDriver(harness.Driver{Name: "broken", At: map[string]harness.Action{harness.AtPlatforms: harness.Crash}})
	assert.Equal(t, syscall.SIGSEGV, s.run(portable, "clean").Signal)
	result := s.tool("report", folder)
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stdout, "did not get past loading the drivers")
}

func TestFailedCallsAreExplained(t *testing.T) {
	s := on(t, harness.PoCL)
	most := s.run(linux, "failures").OK().Figure("most")
	report := s.TraceReport(folder)
	patterns := []string{
		fmt.Sprintf(`^clEnqueueNDRangeKernel gave CL_INVALID_WORK_GROUP_SIZE: kernel slow, global size %[1]d x 4, local size %[1]d x 2; `+
			`a group has %[2]d work-items, and \w.* allows %[1]d$`, most, 2*most),
		`kernel slow, global size 100, local size 8; 100 is not a multiple of 8$`,
		`CL_INVALID_KERNEL_ARGS: kernel picky, .*; these arguments are not set: 1( \(uint b\))? and 2( \(uint c\))?$`,
		`^clSetKernelArg gave CL_INVALID_ARG_INDEX: kernel picky, argument 7; it has only 3 arguments, numbered from 0$`,
		`local size 16; the kernel requires a local size of 8 x 1 x 1$`,
		`^clCreateBuffer gave CL_INVALID_BUFFER_SIZE: it asks for [\d.]+ .iB, and \w.* allows [\d.]+ .iB at once$`,
		`CL_INVALID_VALUE: 16384 bytes at offset 8 reach past the end of a buffer of 16384$`,
		`^clBuildProgram gave CL_BUILD_PROGRAM_FAILURE: .*error.*undeclared_name`,
		`^clCreateKernel\(program=NULL, kernel_name=0x8\) gave CL_INVALID_PROGRAM$`,
	}
	require.Len(t, report.Problems(), len(patterns))
	for i, pattern := range patterns {
		assert.Regexp(t, pattern, report.Failures[i].Message)
	}
	assert.Equal(t, 2, report.Failures[0].Count)
	report.Failures[0].Caller.AssertAt(t, linux, "failures", "group")
}

func TestAProgramThatHasChangedGivesNoLines(t *testing.T) {
	s := onClockedDriver(t)
	copied := s.Copy(program(t, portable), "program")
	s.Run(copied, "leaks").Silent()
	require.NoError(t, os.Chtimes(copied, time.Time{}, time.Now().Add(time.Minute)))
	assert.Regexp(t, `in program\+0x\w+, which has changed since`, s.tool("report", folder).Stdout)
	assert.False(t, slices.ContainsFunc(s.TraceReport(folder).Leaks, func(leak harness.Problem) bool { return leak.Caller.Line != 0 }))
}
