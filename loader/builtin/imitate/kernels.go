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
	if m.next.Forward(call); call.Status == cl.Success && list != 0 && call.Args[3] != 0 {
		made := min(*native.At[uint32](uintptr(call.Args[3])), uint32(call.Args[1]))
		for _, kernel := range native.SliceAt[uintptr](list, int(made)) {
			m.addKernel(uint64(kernel), call.Args[0])
		}
	}
	call.Args[3] = count
}

// argumentOf returns the record of a call's kernel, and the place of its argument there.
func (m *imitator) argumentOf(call *builtin.Call) (kernel records.List, at int, isKnown bool) {
	kernel, isKnown = m.kernels.Find(uintptr(call.Args[0]))
	index := uint32(call.Args[1])
	return kernel, firstArgumentAt + int(index), isKnown && firstArgumentAt+uint64(index) < uint64(kernel.Len())
}

func (m *imitator) setArgument(call *builtin.Call) {
	kernel, at, isKnown := m.argumentOf(call)
	size, value := call.Args[2], uintptr(call.Args[3])
	isLocal, isHandle := isKnown && kernel.Word(at)&inLocal != 0, size == uint64(native.WordSize)
	if isLocal && size == 0 && m.model.IsBefore(cl.Version31) {
		var reason notice.Reason
		refuse(call, cl.InvalidArgSize, m.aboutKernel(call.Args[0], &reason).Words(" is given 0 bytes of local memory, which needs OpenCL 3.1"))
		return
	}
	switch m.next.Forward(call); {
	case call.Status != cl.Success || !isKnown:
	// Only local memory and a NULL buffer are set without a value.
	case isLocal || value == 0 && !isHandle:
		kernel.SetWord(at, inLocal|min(size, bytesMask))
	case value == 0:
		m.noteConstant(call, 0)
	case isHandle:
		m.noteConstant(call, *native.At[uintptr](value))
	}
}

// noteConstant records the size of a buffer or an SVM allocation that a call has set, if the argument is in constant memory.
func (m *imitator) noteConstant(call *builtin.Call, memory uintptr) {
	if kernel, at, isKnown := m.argumentOf(call); isKnown && kernel.Word(at)&inConstant != 0 {
		bytes, _ := m.memory.First(memory)
		kernel.SetWord(at, inConstant|min(bytes, bytesMask))
	}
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
