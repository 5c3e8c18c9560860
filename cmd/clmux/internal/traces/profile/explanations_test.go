package profile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

func (w *world) explain(text string) {
	w.write(tracefile.Explanation, []uint64{0, w.thread}, []byte(text))
}

func (w *world) refuse(slot cl.Slot, status cl.Status, text string) {
	id := w.enter(slot, nil)
	w.explain(text)
	w.end(id, status, 0)
}

func (w *world) hint(text string) { w.write(tracefile.Hint, []uint64{w.calls}, []byte(text)) }

func TestARefusedFreeIsListedAndIsNoProblem(t *testing.T) {
	w := emptyWorld()
	w.refuse(cl.SVMFree, cl.Success, "it is new\x1b[2J")
	w.do(cl.SVMFree, nil)
	report := w.report(t)
	assert.True(t, report.Healthy())
	assert.Contains(t, summary(report), `  clSVMFree did nothing: it is new\x1b[2J`+"\n")
	assert.Empty(t, report.Refusals[0].Error)
}

func TestOnlyTheBuildsThatAHintMendsShareItsRow(t *testing.T) {
	w := newWorld()
	w.failBuild("error: bad", "")
	for range 2 {
		w.failBuild("error: bad", "")
		w.hint("try\x1b[2J")
	}
	assert.Regexp(t, `error: bad \(2 times\)\n    try\\x1b\[2J\n    in .*\n  .*error: bad\n    in `, summary(w.report(t)))
}

func TestReasonsThatDifferInNumbersShareARow(t *testing.T) {
	w := newWorld()
	for size := range 3 {
		for _, name := range []string{"blur3", "blur5"} {
			w.refuse(cl.CreateBuffer, cl.InvalidBufferSize, fmt.Sprintf("as OpenCL 1.2: %s has %d.5 MiB, over 1", name, size+2))
		}
	}
	failures := w.report(t).Failures
	require.Len(t, failures, 2)
	assert.Equal(t, "clCreateBuffer gave CL_INVALID_BUFFER_SIZE: as OpenCL 1.2: blur3 has N MiB, over 1", failures[0].Message)
	assert.Equal(t, "clCreateBuffer gave CL_INVALID_BUFFER_SIZE: as OpenCL 1.2: blur3 has 2.5 MiB, over 1", failures[0].First)
}

func TestAReasonIsShownWithABuildsErrorAndBeforeOtherRefusals(t *testing.T) {
	w := newWorld()
	w.refuse(cl.BuildProgram, cl.BuildProgramFailure, "as old: it has no doubles")
	w.answer(program, cl.ProgramBuildLog, device, "<source>:1:1: error: bad")
	w.answer(program, cl.ProgramSource, 0, "double d;")
	for range 2 {
		w.fail(cl.GetDeviceIDs, cl.DeviceNotFound, nil)
	}
	id := w.enter(cl.GetDeviceInfo, with{"device": device, "param_name": 0x1053})
	w.explain("as old: the query needs OpenCL 2.0")
	w.end(id, cl.InvalidValue, 0)
	text := summary(w.report(t))
	assert.Contains(t, text, "FAILURE: as old: it has no doubles; error at line 1, column 1: bad\n    1 | double d;\n")
	assert.Contains(t, text, "CL_DEVICE_SVM_CAPABILITIES; as old: the query needs OpenCL 2.0\n    in code at 0x10\n")
}

func TestALaunchThatNeverReturnsNamesItsKernel(t *testing.T) {
	w := newWorld()
	w.enter(cl.EnqueueNDRangeKernel, with{"command_queue": queue, "kernel": kernel})
	assert.Regexp(t, `^The launch of kernel k: clEnqueueNDRangeKernel\(`, w.findings(t))
	w.thread++
	w.enter(cl.EnqueueNDRangeKernel, with{"command_queue": queue, "kernel": kernel})
	assert.Equal(t, "clEnqueueNDRangeKernel of kernel k", w.findings(t))
}
