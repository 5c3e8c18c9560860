package programcache

import (
	"strings"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// kernel describes a kernel from a program's first build. It holds that program.
type kernel struct {
	program      *program
	isFromBinary bool
}

func (c *cache) findKernel(handle uint64) (k kernel, isOurs bool) {
	if list, found := c.kernels.Find(uintptr(handle)); found {
		k = kernel{c.findProgram(list.Word(0)), list.Word(1) != 0}
	}
	return k, k.program != nil
}

func (c *cache) addKernel(handle uint64, k kernel) {
	words := [...]uint64{k.program.handle, 0}
	if k.isFromBinary {
		words[1] = 1
	}
	c.kernels.Add(uintptr(handle), words[:], func() { c.next.Call(cl.ReleaseKernel, handle) })
	c.hold(k.program)
	k.program.kernels.Add(1)
}

// createKernels serves clCreateKernel and clCreateKernelsInProgram.
func (c *cache) createKernels(call *builtin.Call, p *program) {
	stage := p.stage.Load()
	k, maker := kernel{p, stage == fromBinary}, p.handle
	if k.isFromBinary {
		maker = p.binary.Load()
	}
	switch {
	case stage != fromBinary && stage != fromSource:
		c.next.Forward(call)
	case cl.Slot(call.Slot) == cl.CreateKernel:
		if c.forwardOn(call, maker); call.Status == cl.Success {
			c.addKernel(call.Value, k)
		}
	default:
		made := c.createAllKernels(call, maker)
		if k.isFromBinary {
			c.sortKernels(made, c.kernelNames(p))
		}
		for _, handle := range made {
			c.addKernel(uint64(handle), k)
		}
	}
}

// createAllKernels returns the part of the caller's list that clCreateKernelsInProgram has filled.
func (c *cache) createAllKernels(call *builtin.Call, maker uint64) []uintptr {
	const listAt, countOutAt = 2, 3
	var count uint32
	countOut, list := call.Args[countOutAt], uintptr(call.Args[listAt])
	if countOut == 0 && list != 0 {
		call.Args[countOutAt] = uint64(native.AddressOf(&count))
	}
	c.forwardOn(call, maker)
	written := uintptr(call.Args[countOutAt])
	if call.Args[countOutAt] = countOut; call.Status != cl.Success || list == 0 {
		return nil
	}
	return native.SliceAt[uintptr](list, int(*native.At[uint32](written)))
}

func (c *cache) kernelNames(p *program) string {
	names, _, _ := c.answersOf(p).find(kernelNames, 0)
	return cl.TextIn(names)
}

// sortKernels restores the order of the source, which programs rely on and a binary may lose.
func (c *cache) sortKernels(kernels []uintptr, names string) {
	for name := range strings.SplitSeq(names, ";") {
		for i, handle := range kernels {
			isNext := false
			if c.withText(cl.GetKernelInfo, uint64(handle), cl.KernelFunctionName, func(text string) { isNext = text == name }); isNext {
				kernels[0], kernels[i] = handle, kernels[0]
				kernels = kernels[1:]
				break
			}
		}
	}
}

// newKernel returns a kernel that the program never sees, or 0.
func (c *cache) newKernel(program uint64, name string) uint64 {
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(len(name) + 1)
	if !ok || program == 0 {
		return 0
	}
	copy(block.Bytes(), name)
	kernel, _ := c.next.Invoke(cl.CreateKernel, program, uint64(block.Address), 0)
	return kernel
}

func (c *cache) serveKernel(call *builtin.Call, k kernel) {
	switch slot, handle := cl.Slot(call.Slot), uintptr(call.Args[0]); {
	case slot == cl.ReleaseKernel:
		c.releaseKernel(call, k)
	case slot == cl.GetKernelArgInfo && k.isFromBinary && (call.Args[2] < cl.KernelArgAddressQualifier || call.Args[2] > cl.KernelArgName):
		// A binary may say that it has no information before it looks at the question.
		if c.next.Forward(call); call.Status == cl.KernelArgInfoNotAvailable {
			call.Status = cl.InvalidValue
		}
	case slot == cl.GetKernelArgInfo:
		c.kernelInfo(call, k, int(min(uint64(uint32(call.Args[1])), c.next.Number(cl.GetKernelInfo, call.Args[0], cl.KernelNumArgs))))
	case slot == cl.GetKernelInfo && call.Args[1] == cl.KernelAttributes:
		c.kernelInfo(call, k, 0)
	default:
		switch c.next.Forward(call); {
		case call.Status != cl.Success:
		case slot == cl.RetainKernel:
			c.kernels.Retain(handle)
		case slot == cl.CloneKernel:
			c.addKernel(call.Value, k)
		case call.Args[1] == cl.KernelProgram && call.Args[3] != 0:
			*native.At[uintptr](uintptr(call.Args[3])) = uintptr(k.program.handle)
		}
	}
}

// releaseKernel drops the records first. Afterwards, the handle may already belong to a new kernel on another thread.
func (c *cache) releaseKernel(call *builtin.Call, k kernel) {
	handle, isLast := uintptr(call.Args[0]), false
	c.kernels.Release(handle, func() records.Outcome {
		isLast = true
		return records.Gone
	})
	if isLast {
		c.kernelAnswers.Forget(handle)
	}
	if c.next.Forward(call); isLast {
		k.program.kernels.Add(-1)
		c.letGo(k.program)
	}
}
