package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

func (w *world) setArg(index, size int, value any) {
	w.do(cl.SetKernelArg, with{"kernel": kernel, "arg_index": index, "arg_size": size, "arg_value": value})
}

func (w *world) failLaunch(status cl.Status) {
	w.fail(cl.EnqueueNDRangeKernel, status, with{"command_queue": queue, "kernel": kernel})
}

func (w *world) failImage(kind uint64, sizes ...uint64) {
	w.fail(cl.CreateImage, cl.InvalidImageSize, with{"context": context, "image_desc": append(append([]uint64{kind}, sizes...), make([]uint64, 8-len(sizes))...)})
}

// causeCases holds mistakes, each with a pattern for all that is reported of it.
var causeCases = map[string]struct {
	mistake func(*world)
	want    string
}{
	"a value of the wrong size": {func(w *world) {
		w.fail(cl.SetKernelArg, cl.InvalidArgSize, with{"kernel": kernel, "arg_index": 1, "arg_size": 12, "arg_value": []byte("123456789012")})
		w.answer(kernel, cl.KernelArgName, 1, "v")
		w.answer(kernel, cl.KernelArgTypeName, 1, "float3")
	}, `.*: argument 1 \(float3 v\) of kernel k, given as 12 B; its type has 16 B`},
	"a value of a type of unknown size": {func(w *world) {
		w.fail(cl.SetKernelArg, cl.InvalidArgSize, with{"kernel": kernel, "arg_index": 1, "arg_size": 4, "arg_value": []byte("1234")})
		w.answer(kernel, cl.KernelArgTypeName, 1, "real")
	}, `.*: argument 1 \(real\) of kernel k, given as 4 B`},
	"an array as an argument": {func(w *world) {
		w.fail(cl.SetKernelArg, cl.InvalidArgSize, with{"kernel": kernel, "arg_size": 4096, "arg_value": []byte("1234")})
	}, `.*given as 4 KiB; it takes a memory object, whose handle has 8 B`},
	"a handle without its &": {func(w *world) {
		w.fail(cl.SetKernelArg, cl.InvalidMemObject, with{"kernel": kernel, "arg_size": 8, "arg_value": memory})
	}, `.*should be the address of that handle`},
	"a crash on a host pointer as an argument": {func(w *world) {
		w.enter(cl.SetKernelArg, with{"kernel": kernel, "arg_size": 8, "arg_value": words(hostPointer)})
	}, `clSetKernelArg\(.*start: the value is 0xbad0, which is not a memory object.*`},
	"a crash on a number": {func(w *world) {
		w.enter(cl.SetKernelArg, with{"kernel": kernel, "arg_index": 1, "arg_size": 8, "arg_value": words(hostPointer)})
	}, `.* after the start`},
	"a crash when a host pointer is launched": {func(w *world) {
		w.setArg(0, 8, words(hostPointer))
		w.launch(tracefile.Awaited, with{})
		w.enter(cl.Finish, with{"command_queue": queue})
	}, `.*Not seen to end: kernel k \(argument 0 is 0xbad0, which is not a memory object.*`},
	"a crash on a host pointer as a buffer": {func(w *world) {
		w.enter(cl.EnqueueCopyBuffer, with{"command_queue": queue, "src_buffer": memory, "dst_buffer": hostPointer})
	}, `.*start: dst_buffer is 0xbad0, which is not a memory object.*`},
	"a buffer that an extension may have made": {func(w *world) {
		w.lookUp("clImportMemoryARM", 1)
		w.enter(cl.EnqueueReadBuffer, with{"command_queue": queue, "buffer": hostPointer})
	}, `.* after the start`},
	"a buffer that a parent process may have made": {func(w *world) {
		w.enter(cl.EnqueueReadBuffer, with{"command_queue": queue + 1, "buffer": hostPointer})
	}, `.* after the start`},
	"a kernel as a buffer": {func(w *world) {
		w.fail(cl.ReleaseMemObject, cl.InvalidMemObject, with{"memobj": kernel})
	}, `.*: memobj is a kernel, not a memory object`},
	"local arguments": {func(w *world) {
		w.setArg(2, 2048, 0)
		w.failLaunch(cl.OutOfResources)
	}, `.*; its arguments need 2 KiB of local memory, and GPU has 1 KiB`},
	"local arguments and arrays": {func(w *world) {
		w.setArg(2, 512, 0)
		w.failLaunch(cl.OutOfResources)
		w.answer(kernel, cl.KernelLocalMemSize, device, 1025)
	}, `.*; it needs 1025 bytes of local memory, with 512 B in its arguments, and GPU has 1024 bytes`},
	"an argument of another context": {func(w *world) {
		w.caller = 0x20
		w.addContext(context+1, device)
		w.make(cl.CreateBuffer, memory+1, with{"context": context + 1, "size": 8})
		w.setArg(0, 8, words(memory+1))
		w.failLaunch(cl.InvalidContext)
	}, `.*; command_queue and argument 0 belong to different contexts, made in code at 0x10 and in code at 0x20`},
	"an event of another context": {func(w *world) {
		w.addContext(context+1, device)
		w.make(cl.CreateUserEvent, event, with{"context": context + 1})
		w.fail(cl.WaitForEvents, cl.InvalidContext, with{"event_list": []uint64{w.launch(tracefile.Awaited, with{}), event}})
	}, `.*: event_list\[0\] and event_list\[1\] belong to different contexts, both made in code at 0x10`},
	"unset arguments": {func(w *world) {
		w.setArg(1, 4, []byte("1234"))
		w.failLaunch(cl.InvalidKernelArgs)
	}, `.*; these arguments are not set: 0 and 2`},
	"unset arguments, of which an extension can set one": {func(w *world) {
		w.lookUp("clSetKernelArgMemPointerINTEL", 1)
		w.failLaunch(cl.InvalidKernelArgs)
	}, `.*; these arguments are not set: 1 and 2`},
	"an argument that an extension may have set": {func(w *world) {
		w.lookUp("clSetKernelArgMemPointerINTEL", 1)
		w.setArg(1, 4, []byte("1234"))
		w.setArg(2, 4, 0)
		w.failLaunch(cl.InvalidKernelArgs)
	}, `.*; no call in this trace set these arguments, though one that is not recorded may have: 0`},
	"a parent's kernel": {func(w *world) {
		w.fail(cl.EnqueueTask, cl.InvalidKernelArgs, with{"kernel": kernel + 1})
		w.answer(kernel+1, cl.KernelNumArgs, 0, 1)
	}, `.*: kernel 0x7001; no call in this trace set .*`},
	"a 3D image":                       {func(w *world) { w.failImage(0x10F2, 8, 8, 6) }, `.*: the 3D image is 8 x 8 x 6, and GPU allows its depth to be 5`},
	"an array of images":               {func(w *world) { w.failImage(0x10F5, 100, 999, 999, 8) }, `.*: the 1D image array is 100 x 8, and GPU allows its array size to be 7`},
	"an image with no height":          {func(w *world) { w.failImage(0x10F1, 8) }, `.*: the 2D image's height is 0`},
	"an image buffer within its limit": {func(w *world) { w.failImage(0x10F6, 500) }, `clCreateImage\(.*\) gave CL_INVALID_IMAGE_SIZE`},
	"a copy to an image, which has no size": {func(w *world) {
		w.fail(cl.EnqueueCopyBufferToImage, cl.InvalidValue, with{"src_buffer": memory, "src_offset": 100})
	}, `clEnqueueCopyBufferToImage\(.*\) gave CL_INVALID_VALUE`},
	"a sub-buffer": {func(w *world) {
		w.fail(cl.CreateSubBuffer, cl.InvalidValue, with{"buffer": memory, "buffer_create_info": []uint64{60, 8}})
	}, `.*: 8 bytes at offset 60 reach past the end of a buffer of 64`},
	"a refused option after a failed build": {func(w *world) {
		w.fail(cl.BuildProgram, cl.InvalidBuildOptions, with{"program": program})
		w.answer(program, cl.ProgramBuildLog, device, "1:1:32: error: old\nCompilation failed\nUnrecognized build options: -x \n")
	}, `.*: Unrecognized build options: -x`},
	"a function that the driver lacks": {func(w *world) {
		w.refuse(cl.CompileProgram, cl.InvalidOperation, "it is new")
	}, `clCompileProgram gave CL_INVALID_OPERATION: it is new`},
	"a refusal of another call": {func(w *world) {
		w.refuse(cl.Flush, cl.Success, "a layer made do")
		w.explain("between calls")
		id := w.enter(cl.Finish, nil)
		w.thread++
		w.explain("on another thread")
		w.end(id, cl.InvalidCommandQueue, 0)
	}, `clFinish\(.*\) gave CL_INVALID_COMMAND_QUEUE`},
	"a refusal of a layer's call during a build": {func(w *world) {
		w.refuse(cl.BuildProgram, cl.BuildProgramFailure, "clSVMAlloc needs OpenCL 2.0")
		w.answer(program, cl.ProgramBuildLog, device, "error: bad")
		w.hint("try")
	}, `.*: error: bad`},
}

func TestCauses(t *testing.T) {
	for name, c := range causeCases {
		w := newWorld()
		c.mistake(w)
		assert.Regexp(t, "^"+c.want+"$", w.findings(t), name)
	}
}

func TestAReleasedArgumentIsReportedOnlyIfItIsStillTheArgument(t *testing.T) {
	for name, want := range map[string]int{"clMemFreeINTEL": 1, "clSetKernelArgMemPointerINTEL": 0} {
		w := newWorld()
		w.lookUp(name, 1)
		w.setArg(0, 8, words(memory))
		w.do(cl.ReleaseMemObject, with{"memobj": memory})
		w.setArg(1, 8, words(memory)) // A number may equal a handle.
		w.launch(tracefile.Awaited, with{})
		assert.Len(t, w.report(t).UsesAfterRelease, want, name)
	}
}

func TestARowStatesOnlyWhatIsTrueOfAllItsCalls(t *testing.T) {
	w := newWorld()
	for i := range 1000 {
		w.fail(cl.CreateBuffer, cl.InvalidBufferSize, with{"context": context, "size": (2 + i) << 20})
		w.fail(cl.CreateBuffer, cl.InvalidBufferSize, with{"context": context})
		w.fail(cl.Flush, cl.InvalidCommandQueue, with{"command_queue": i})
		w.fail(cl.Finish, cl.InvalidCommandQueue, nil)
	}
	report := w.report(t)
	assert.Equal(t, []string{
		"clCreateBuffer gave CL_INVALID_BUFFER_SIZE: it asks for more than the device allows at once",
		"clCreateBuffer gave CL_INVALID_BUFFER_SIZE: the size is 0",
		"clFlush gave CL_INVALID_COMMAND_QUEUE",
		"clFinish(command_queue=NULL) gave CL_INVALID_COMMAND_QUEUE",
	}, messages(report.Failures))
	assert.Contains(t, summary(report), "at once (1000 times)\n    the first: it asks for 2 MiB, and GPU allows 1 MiB at once\n")
}

func TestFailuresBeyondTheLimitShareARowThatClaimsNoCause(t *testing.T) {
	w := newWorld()
	for i := range profile.MaxListed + 2 {
		w.fail(cl.CreateKernel, cl.InvalidKernelName, with{"kernel_name": fmt.Sprint("k", i)})
	}
	report := w.report(t)
	require.Len(t, report.Failures, profile.MaxListed+1)
	assert.Contains(t, summary(report), "  clCreateKernel, in more places or ways than the report lists (2 times)\n  clCreateKernel gave")
}

func (w *world) failBuild(log, source string) {
	w.fail(cl.BuildProgram, cl.BuildProgramFailure, with{"program": program})
	w.answer(program, cl.ProgramBuildLog, device, log)
	w.answer(program, cl.ProgramSource, 0, source)
}

func TestAnswersReachTheirFailureWhenThreadsInterleave(t *testing.T) {
	w := newWorld()
	w.fail(cl.BuildProgram, cl.BuildProgramFailure, with{"program": program})
	first := w.calls
	w.thread++
	w.failBuild("error: two", "")
	w.write(tracefile.Answer, []uint64{first, program, cl.ProgramBuildLog, device, 0, 11}, bytesOf("error: one"))
	assert.Regexp(t, "^.*: error: one\n.*: error: two$", w.findings(t))
}

func TestAFailedBuildShowsItsLineAndItsLog(t *testing.T) {
	w := newWorld()
	warnings := strings.Repeat("<kernel>:1:1: warning: \x1b[2J\n", 100)
	w.failBuild(warnings+"<kernel>:2:201: error: bad\n", "first\n"+strings.Repeat("é", 100)+"here"+strings.Repeat(";", 100))
	report := w.report(t)
	text := summary(report)
	assert.Contains(t, text, "error at line 2, column 201: bad\n    2 | ..."+strings.Repeat("é", 28)+"here;")
	assert.Contains(t, text, ";...\n"+strings.Repeat(" ", 8+3+28)+"^\n")
	assert.NotContains(t, text, "warning")

	report.IncludeLogs()
	text = summary(report)
	assert.Equal(t, 100, strings.Count(text, `warning: \x1b[2J`))
	assert.Contains(t, text, "    1 | first\n")
	assert.NotContains(t, text, "is cut")
}

func TestALogThatWasCutSaysSo(t *testing.T) {
	w := newWorld()
	warning := "<kernel>:1:1: warning: "
	w.failBuild(warning+strings.Repeat("x", tracefile.MaxAnswer-len(warning)-10)+"\nerror: cut in the middle", "")
	report := w.report(t)
	assert.Contains(t, report.Failures[0].Message, "the part of the log that was recorded names no error")
	report.IncludeLogs()
	text := summary(report)
	assert.Contains(t, text[len(text)-1000:], "It is cut here: only the first 1 MiB were kept.")
}
