package translate

import (
	"strings"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// The methods here derive answers about programs and kernels.

func (q *query) countKernels() (count uint64, status cl.Status) {
	answer := &q.call.scratch().answer
	*answer = 0
	status = q.translator.vendor.Call(cl.CreateKernelsInProgram, q.object, 0, 0, address(answer))
	return *answer, status
}

func (q *query) kernelCount() {
	if count, status := q.countKernels(); status == cl.Success {
		q.number(count)
	} else {
		q.fail(status)
	}
}

func (q *query) kernelNames() {
	count, status := q.countKernels()
	switch {
	case status != cl.Success:
		q.fail(status)
	case count == 0:
		q.emptyText()
	default:
		q.namesOfNewKernels(count)
	}
}

func (q *query) namesOfNewKernels(count uint64) {
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(int(count) * wordSize)
	if !ok {
		q.fail(cl.OutOfHostMemory)
		return
	}
	vendor := q.translator.vendor
	if status := vendor.Call(cl.CreateKernelsInProgram, q.object, count, uint64(block.Address), 0); status != cl.Success {
		q.fail(status)
		return
	}
	kernels := native.SliceAt[uintptr](block.Address, int(count))
	if size, known := q.writeNames(nil, kernels); known {
		if answer := q.reply(size); answer != nil {
			q.writeNames(answer, kernels)
			answer[size-1] = 0
		}
	}
	for _, kernel := range kernels {
		vendor.Call(cl.ReleaseKernel, uint64(kernel))
	}
}

// writeNames returns the size of the names, each with a semicolon after it, and writes what fits in out.
func (q *query) writeNames(out []byte, kernels []uintptr) (size int, known bool) {
	write := func(text string) {
		copy(out[min(size, len(out)):], text)
		size += len(text)
	}
	for _, handle := range kernels {
		if kernel := q.forObject(cl.GetKernelInfo, uint64(handle)); !kernel.withText(kernelName, write) {
			return 0, false
		}
		write(";")
	}
	return size, true
}

// binaryType replies "executable" or "none", because compiled objects and libraries came with OpenCL 1.2.
func (q *query) binaryType() {
	program, size := q.forObject(cl.GetProgramInfo, q.object), &q.call.scratch().answerSize
	switch state, known := q.askNumber(programBuildStatus, 4); {
	case !known:
	case state == buildSuccess, program.ask(programSource, 0, 0, address(size)) == cl.Success && *size <= 1:
		q.number(binaryExecutable)
	default:
		q.number(binaryNone)
	}
}

// noAttributes replies with an empty string if the kernel cannot have attributes. Otherwise the driver's error
// stands, because finding the attributes would take a compiler.
func (q *query) noAttributes() {
	handle, _ := q.askNumber(kernelProgram, wordSize)
	program, build := q.forObject(cl.GetProgramInfo, handle), q.forObject(cl.GetProgramBuildInfo, handle)
	if handle == 0 || program.mayDeclareAttribute(programSource) {
		return
	}
	if q.everyDevice(func(device query) bool {
		build.device = device.object
		return !build.mayDeclareAttribute(programBuildOptions)
	}) {
		q.emptyText()
	}
}

// mayDeclareAttribute searches a program's source or build options for an attribute, for the kernel_exec macro that
// expands to two, and for an include or token pasting that could hide one.
func (q *query) mayDeclareAttribute(param uint64) bool {
	may := true
	q.withText(param, func(text string) {
		may = strings.Contains(text, "attribute") || strings.Contains(text, "kernel_exec") ||
			strings.Contains(text, "include") || strings.Contains(text, "##")
	})
	return may
}

func (q *query) kernelGroupMultiple() {
	if device := q.forObject(cl.GetDeviceInfo, q.deviceAt(0)); device.object != 0 {
		q.number(device.warpWidth())
	}
}

// argumentInfo serves clGetKernelArgInfo for a driver that keeps nothing about arguments.
func (t *Translator) argumentInfo(call *Call) cl.Status {
	count, status := t.number(call, cl.GetKernelInfo, call.Args[0], kernelArgumentCount, 4)
	switch {
	case status != cl.Success:
		return status
	case call.Args[1] >= count:
		return cl.InvalidArgIndex
	case call.param() < kernelFirstArgumentInfo || call.param() > kernelLastArgumentInfo:
		return cl.InvalidValue
	default:
		return call.refuse(cl.KernelArgInfoNotAvailable)
	}
}
