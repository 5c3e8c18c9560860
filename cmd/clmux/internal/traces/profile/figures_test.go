package profile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

func (w *world) runKernelOf(program uint64) {
	w.handles++
	made := w.handles
	w.addKernel(made, program)
	w.launch(tracefile.Awaited, with{"kernel": made})
	w.ran(10)
}

func (w *world) link(handle uint64, inputs ...uint64) {
	w.make(cl.LinkProgram, handle, with{"context": context, "input_programs": inputs})
}

func TestKernelsShareARowOnlyIfTheirProgramsAreEqual(t *testing.T) {
	const second, third, fourth = program + 1, program + 2, program + 3
	for name, c := range map[string]struct {
		build func(w *world) (a, b uint64)
		rows  int
	}{
		"built twice":   {func(w *world) (a, b uint64) { w.addProgram(second, 1, ""); return program, second }, 1},
		"other source":  {func(w *world) (a, b uint64) { w.addProgram(second, 2, ""); return program, second }, 2},
		"other options": {func(w *world) (a, b uint64) { w.addProgram(second, 1, "-DX"); return program, second }, 2},
		"linked alike":  {func(w *world) (a, b uint64) { w.link(second, program); w.link(third, program); return second, third }, 1},
		"other libraries": {func(w *world) (a, b uint64) {
			w.addProgram(second, 2, "")
			w.link(third, program)
			w.link(fourth, program, second)
			return third, fourth
		}, 2},
		"other constants": {func(w *world) (a, b uint64) {
			w.addProgram(second, 1, "")
			w.do(cl.SetProgramSpecializationConstant, with{"program": second, "spec_value": []byte{1}})
			w.do(cl.BuildProgram, with{"program": second})
			return program, second
		}, 2},
		"other options for another device": {func(w *world) (a, b uint64) {
			w.addContext(context+1, device+1)
			w.addProgram(second, 1, "")
			w.do(cl.BuildProgram, with{"program": second, "device_list": []uint64{device + 1}, "options": "-DX"})
			return program, second
		}, 1},
	} {
		w := newWorld()
		a, b := c.build(w)
		w.runKernelOf(a)
		w.runKernelOf(b)
		report := w.report(t)
		if assert.Len(t, report.Kernels, c.rows, name) && c.rows == 2 {
			assert.NotEqual(t, report.Kernels[0].Program, report.Kernels[1].Program, name)
			assert.Contains(t, summary(report), "of program "+report.Kernels[1].Program[:8], name)
		}
	}
}

func TestAKernelHasARowForEachDevice(t *testing.T) {
	w := newWorld()
	w.make(cl.CreateCommandQueue, otherQueue, with{"context": context, "device": device + 1})
	w.answer(device+1, cl.DeviceName, 0, "GPU")
	w.answer(device+1, cl.DevicePlatform, 0, platform)
	for _, in := range []int{queue, otherQueue, queue} {
		w.launch(tracefile.Awaited, with{"command_queue": in})
		w.ran(10)
	}
	assert.Regexp(t, `  k +2 .*\n    on GPU #1\n  k +1 .*\n    on GPU #2\n`, summary(w.report(t)))
}

func TestAKernelsTimeIsSplitByWorkSize(t *testing.T) {
	w := newWorld()
	for _, length := range []uint64{700, 100} {
		w.launch(tracefile.Awaited, with{"global_work_size": []uint64{64, 8}, "local_work_size": []uint64{8, 8}})
		w.ran(length)
		w.launch(tracefile.Awaited, with{"global_work_size": []uint64{64, 8}})
		w.ran(length / 4)
	}
	assert.Regexp(t, `  k +4 +1 us +250 ns +25 ns +700 ns 100.0%\n    size 64 x 8 / 8 x 8 +2 +800 ns +400 ns +100 ns +700 ns  80.0%\n    size 64 x 8 +2 `, summary(w.report(t)))
	for size := range uint64(100) {
		w.launch(tracefile.Awaited, with{"global_work_size": []uint64{size}})
	}
	row := w.report(t).Kernels[0]
	require.Len(t, row.Sizes, profile.MaxSizes+1)
	assert.EqualValues(t, 104, row.Count)
	assert.Equal(t, "other sizes", row.Sizes[2].String())
}

func TestPeakMemoryCountsStorageOnce(t *testing.T) {
	const copyHostPointer = 1 << 5
	w := newWorld()
	w.make(cl.CreateImage, memory+1, with{"context": context, "flags": copyHostPointer})
	w.answer(memory+1, cl.MemSize, 0, 1000)
	w.make(cl.CreateSubBuffer, memory+2, with{"buffer": memory})
	w.answer(memory+2, cl.MemSize, 0, 32)
	w.make(cl.CreateImage, memory+3, with{"context": context, "image_desc": []uint64{0x10F6, 8, 0, 0, 0, 0, 0, 0, memory}})
	w.answer(memory+3, cl.MemSize, 0, 32)
	w.make(cl.SVMAlloc, memory+4, with{"context": context, "size": 6})
	w.do(cl.ReleaseMemObject, with{"memobj": memory + 1})
	w.make(cl.CreateBuffer, memory+5, with{"context": context, "flags": copyHostPointer, "size": 24})
	w.runKernelOf(program)
	report := w.report(t)
	assert.EqualValues(t, 1070, report.Processes[0].PeakMemory)
	assert.EqualValues(t, 1070, report.Devices[0].PeakMemory)
	assert.Contains(t, summary(report), "CL_MEM_COPY_HOST_PTR: 1 KiB in 2 calls and 2 us of host time")
}

func TestAViewKeepsItsParentsStorage(t *testing.T) {
	w := newWorld()
	w.make(cl.CreateSubBuffer, memory+1, with{"buffer": memory})
	w.make(cl.CreateImage, memory+2, with{"context": context, "image_desc": []uint64{0x10F6, 8, 0, 0, 0, 0, 0, 0, memory + 1}})
	w.do(cl.ReleaseMemObject, with{"memobj": memory})
	w.do(cl.ReleaseMemObject, with{"memobj": memory + 1})
	w.make(cl.CreateBuffer, memory+3, with{"context": context, "size": 100})
	w.do(cl.ReleaseMemObject, with{"memobj": memory + 2})
	w.make(cl.CreateBuffer, memory+4, with{"context": context, "size": 10})
	assert.EqualValues(t, 164, w.report(t).Processes[0].PeakMemory)
}

func TestABufferOverSVMAddsNoMemory(t *testing.T) {
	const useHostPointer, shared = 1 << 3, 0xA000
	w := newWorld()
	w.make(cl.SVMAlloc, shared, with{"context": context, "size": 100})
	w.make(cl.CreateBuffer, memory+1, with{"context": context, "flags": useHostPointer, "size": 100, "host_ptr": shared})
	assert.EqualValues(t, 164, w.report(t).Processes[0].PeakMemory)
}

func TestCallersAndVersionsAreShown(t *testing.T) {
	w := newWorld()
	for _, w.caller = range []uint64{0x20, 0x30, 0x20} {
		id := w.enter(cl.Finish, nil)
		w.now += 9000
		w.end(id, cl.Success, 0)
	}
	text := summary(w.report(t))
	assert.Regexp(t, `Callers .*\n  clFinish in code at 0x20 +2 +20 us\n  clFinish in code at 0x30 +1 +10 us\n`, text)
	assert.Contains(t, text, "\nOn Acme, driver 5.6, OpenCL 3.0 Acme\n")
}

func TestWhatIsNotKnownLeavesNoHoles(t *testing.T) {
	w := emptyWorld()
	w.die()
	w.enqueue(cl.EnqueueReadImage, tracefile.Awaited, with{"image": memory, "region": []uint64{4, 4, 1}})
	w.ran(10)
	w.fail(cl.BuildProgram, cl.BuildProgramFailure, with{"program": program})
	w.answer(program, cl.ProgramBuildLog, device, "")
	w.fail(cl.EnqueueNDRangeKernel, cl.InvalidWorkGroupSize, nil)
	w.launch(tracefile.Awaited, with{})
	text := summary(w.report(t))
	assert.Regexp(t, `ReadImage +1 +10 ns +unknown\n`, text)
	assert.Contains(t, text, "not seen to end: a kernel.")
	assert.NotRegexp(t, `(?m)^[,:]| [,;:.]|[:;,]$|kernel 0x0|^On `, text)
}

func TestWhatTheRunNeeded(t *testing.T) {
	w := racingWorld()
	w.answer(kernel, cl.KernelLocalMemSize, 0, 100)
	w.do(cl.SetKernelArg, with{"kernel": kernel, "arg_index": 2, "arg_size": 28})
	w.compute(with{"local_work_size": []uint64{4, 2}})
	w.compute(with{"local_work_size": []uint64{6}})
	w.fill(nil)
	w.make(cl.CreateBuffer, part, with{"context": context, "size": 1024})
	w.fail(cl.CreateBufferWithProperties, cl.InvalidBufferSize, with{"context": context, "size": 1 << 30})
	for i, name := range []string{"clGetAKHR", "clGetLackedKHR", "clGetAKHR"} {
		w.lookUp(name, uint64(1-i%2))
	}
	assert.Contains(t, summary(w.report(t)), `What the run needed: OpenCL 1.2, for clEnqueueFillBuffer
  Extension functions looked up: clGetAKHR
  Largest work-group: 8, in k. Local memory: 128 B, in k
  Largest buffer: 1 KiB. Peak device memory: 1.06 KiB
`)
}
