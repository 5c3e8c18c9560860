package imitate

import (
	"math"
	"math/bits"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/notice"
)

// The arguments of clEnqueueNDRangeKernel and clGetKernelSuggestedLocalWorkSize. clEnqueueTask has the first two.
const queueArg, kernelArg, dimensionsArg, globalArg, localArg = 0, 1, 2, 4, 5

const mostDimensions = 3

// sizesOf views a launch's global or local size. It returns nil for NULL, and for a count that the driver will refuse.
func sizesOf(call *builtin.Call, arg int) []uintptr {
	dimensions := uint32(call.Args[dimensionsArg])
	if cl.Slot(call.Slot) == cl.EnqueueTask || call.Args[arg] == 0 || dimensions > mostDimensions {
		return nil
	}
	return native.SliceAt[uintptr](uintptr(call.Args[arg]), int(dimensions))
}

func (m *imitator) launch(call *builtin.Call) {
	kernel, isKnown := m.kernels.Find(uintptr(call.Args[kernelArg]))
	if !isKnown {
		m.next.Forward(call)
		return
	}
	var memory native.Scratch
	defer memory.Release()
	global, local, given := sizesOf(call, globalArg), sizesOf(call, localArg), call.Args[localArg]
	if block, ok := memory.Take(mostDimensions * int(native.WordSize)); ok && len(global) > 0 && local == nil {
		switch chosen := native.SliceAt[uintptr](block.Address, len(global)); m.chooseSize(call, global, chosen) {
		case byUs:
			local, call.Args[localArg] = chosen, uint64(block.Address)
		case byKernel:
			local = chosen
		case byDriver:
		}
	}
	if !m.refusesSizes(call, global, local) && !m.refusesArguments(call, kernel) {
		m.next.Forward(call)
	}
	call.Args[localArg] = given
}

// groupSize multiplies local sizes, without overflow.
func groupSize(local []uintptr) uint64 {
	group := uint64(1)
	for _, size := range local {
		if high, low := bits.Mul64(group, uint64(size)); high == 0 {
			group = low
		} else {
			group = math.MaxUint64
		}
	}
	return group
}

func (m *imitator) refusesSizes(call *builtin.Call, global, local []uintptr) bool {
	var reason notice.Reason
	group := groupSize(local)
	if most, isGiven := m.model.Number(cl.DeviceMaxWorkGroupSize); isGiven && group > most {
		refuse(call, cl.InvalidWorkGroupSize, m.aboutKernel(call.Args[kernelArg], &reason).Words(" has a work-group of ").Excess(group, most, ""))
		return true
	}
	limits := m.model.Numbers(cl.DeviceMaxWorkItemSizes)
	for i, size := range local {
		if i < len(limits) && uint64(size) > limits[i] {
			m.aboutKernel(call.Args[kernelArg], &reason).Words(" has, in dimension ").Number(uint64(i)).Words(", a local size of ").Excess(uint64(size), limits[i], "")
			refuse(call, cl.InvalidWorkItemSize, &reason)
			return true
		}
	}
	for i, size := range global {
		switch {
		case size == 0 && m.model.IsBefore(cl.Version21):
			refuse(call, cl.InvalidGlobalWorkSize, m.aboutKernel(call.Args[kernelArg], &reason).Words(" has a global size of 0, which needs OpenCL 2.1"))
			return true
		case local != nil && local[i] != 0 && size%local[i] != 0 && m.model.Denies(cl.DeviceNonUniformWorkGroupSupport):
			m.aboutKernel(call.Args[kernelArg], &reason).Words(" has a global size of ").Number(uint64(size)).Words(", and the device needs a multiple of the local size, ")
			refuse(call, cl.InvalidWorkGroupSize, reason.Number(uint64(local[i])))
			return true
		}
	}
	return false
}

func (m *imitator) refusesArguments(call *builtin.Call, kernel records.List) bool {
	local, constants, largestConstant := kernel.Word(ownLocalAt), uint64(0), uint64(0)
	for i := firstArgumentAt; i < kernel.Len(); i++ {
		switch word := kernel.Word(i); {
		case word&inLocal != 0:
			local = min(local+word&bytesMask, bytesMask)
		case word&inConstant != 0:
			constants, largestConstant = constants+1, max(largestConstant, word&bytesMask)
		}
	}
	exceeds := func(amount uint64, query uint32, verb, unit string) bool {
		limit, isGiven := m.model.Number(query)
		if !isGiven || amount <= limit {
			return false
		}
		var reason notice.Reason
		refuse(call, cl.OutOfResources, m.aboutKernel(call.Args[kernelArg], &reason).Words(verb).Excess(amount, limit, unit))
		return true
	}
	return exceeds(local, cl.DeviceLocalMemSize, " needs ", " bytes of local memory") ||
		exceeds(largestConstant, cl.DeviceMaxConstantBufferSize, " has a constant buffer of ", " bytes") ||
		exceeds(constants, cl.DeviceMaxConstantArgs, " has ", " constant arguments")
}
