package imitate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/notice"
)

// A kernel's record has the size of its own local variables, and then a word for each argument. That holds the
// argument's address space, if the driver gives it, and the bytes that it takes there.
const (
	ownLocalAt, firstArgumentAt = 0, 1

	inLocal    = 1 << 63
	inConstant = 1 << 62
	bytesMask  = inConstant - 1

	// mostArguments is far above any device's limit.
	mostArguments = 1 << 14
)

// addKernel asks for the local memory before any argument is set, since only some drivers would add those.
func (m *imitator) addKernel(kernel, program uint64) {
	const addressLocal, addressConstant = 0x119C, 0x119D
	m.record(kernel, firstArgumentAt+int(min(m.next.Number(cl.GetKernelInfo, kernel, cl.KernelNumArgs), mostArguments)), func(words []uint64) {
		m.next.WithInfo(cl.GetProgramInfo, func(answer []byte) {
			for _, device := range native.ValuesIn[uintptr](answer) {
				words[ownLocalAt] = max(words[ownLocalAt], m.next.Number(cl.GetKernelWorkGroupInfo, kernel, uint64(device), cl.KernelLocalMemSize))
			}
		}, program, cl.ProgramDevices)
		for i := range words[firstArgumentAt:] {
			switch m.next.Number(cl.GetKernelArgInfo, kernel, uint64(i), cl.KernelArgAddressQualifier) {
			case addressLocal:
				words[firstArgumentAt+i] = inLocal
			case addressConstant:
				words[firstArgumentAt+i] = inConstant
			case 0:
				return
			}
		}
	})
}

func (m *imitator) addClone(kernel, source uint64) {
	if original, isKnown := m.kernels.Find(uintptr(source)); isKnown {
		m.record(kernel, original.Len(), func(words []uint64) {
			for i := range words {
				words[i] = original.Word(i)
			}
		})
	}
}

func (m *imitator) record(kernel uint64, length int, fill func(words []uint64)) {
	var memory native.Scratch
	defer memory.Release()
	if block, ok := memory.Take(8 * length); ok {
		words := native.SliceAt[uint64](block.Address, length)
		fill(words)
		m.kernels.Add(uintptr(kernel), words, records.KeepObject)
	}
}

// createKernels serves clCreateKernelsInProgram, and learns the count even if the program does not ask for it.
func (m *imitator) createKernels(call *builtin.Call) {
	var memory native.Scratch
	defer memory.Release()
	list, count := uintptr(call.Args[2]), call.Args[3]
	if block, ok := memory.Take(4); ok && list != 0 && count == 0 {
		call.Args[3] = uint64(block.Address)
	}
	if m.serveObject(call); call.Status == cl.Success && list != 0 && call.Args[3] != 0 {
		made := min(*native.At[uint32](uintptr(call.Args[3])), uint32(call.Args[1]))
		for _, kernel := range native.SliceAt[uintptr](list, int(made)) {
			m.addKernel(uint64(kernel), call.Args[0])
		}
	}
	call.Args[3] = count
}

func (m *imitator) setArgument(call *builtin.Call) {
	kernel, isKnown := m.kernels.Find(uintptr(call.Args[0]))
	at, size, value := firstArgumentAt+uint64(uint32(call.Args[1])), call.Args[2], uintptr(call.Args[3])
	isKnown = isKnown && at < uint64(kernel.Len())
	if isKnown && size == 0 && kernel.Word(int(at))&inLocal != 0 && m.model.IsBefore(cl.Version31) {
		var reason notice.Reason
		refuse(call, cl.InvalidArgSize, m.aboutKernel(call.Args[0], &reason).Words(" is given 0 bytes of local memory, which needs OpenCL 3.1"))
		return
	}
	if m.next.Forward(call); call.Status != cl.Success || !isKnown {
		return
	}
	isHandle := size == uint64(native.WordSize)
	switch word := kernel.Word(int(at)); {
	case word&inConstant != 0:
		var bytes uint64
		if value != 0 && isHandle {
			bytes, _ = m.memory.First(*native.At[uintptr](value))
		}
		kernel.SetWord(int(at), inConstant|min(bytes, bytesMask))
	// Only local memory and a NULL buffer are set without a value.
	case word&inLocal != 0 || value == 0 && !isHandle:
		kernel.SetWord(int(at), inLocal|min(size, bytesMask))
	}
}

// answerOfKernel keeps a kernel's work-group sizes within the device's.
func (m *imitator) answerOfKernel(call *builtin.Call) {
	m.next.Forward(call)
	query, value := uint32(call.Args[2]), uintptr(call.Args[4])
	if call.Status != cl.Success || value == 0 || query != cl.KernelWorkGroupSize && query != cl.KernelWorkGroupSizeMultiple {
		return
	}
	size := uint64(*native.At[uintptr](value))
	if query == cl.KernelWorkGroupSizeMultiple {
		if described, _ := m.model.Number(cl.DeviceWorkGroupSizeMultiple); described != 0 {
			size = min(described, m.next.Number(cl.GetKernelWorkGroupInfo, call.Args[0], call.Args[1], cl.KernelWorkGroupSize))
		}
	}
	if most, isGiven := m.model.Number(cl.DeviceMaxWorkGroupSize); isGiven {
		size = min(size, most)
	}
	*native.At[uintptr](value) = uintptr(size)
}

// aboutKernel begins a reason with the name of a kernel.
func (m *imitator) aboutKernel(kernel uint64, reason *notice.Reason) *notice.Reason {
	*reason = m.board.Begin()
	reason.Words("kernel ")
	m.next.WithInfo(cl.GetKernelInfo, func(answer []byte) {
		const longest = 256
		reason.Words(cl.TextIn(answer[:min(len(answer), longest)]))
	}, kernel, cl.KernelFunctionName)
	return reason
}
