package imitate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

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

// answerOfSubGroups keeps a kernel's sub-groups within the device's work-group.
func (m *imitator) answerOfSubGroups(call *builtin.Call) {
	const countForSize, sizeForCount, mostSubGroups = 0x2034, 0x11B8, 0x11B9
	m.next.Forward(call)
	query, value := uint32(call.Args[2]), uintptr(call.Args[6])
	group, hasGroup := m.model.Number(cl.DeviceMaxWorkGroupSize)
	if call.Status != cl.Success || value == 0 || !hasGroup {
		return
	}
	switch query {
	case sizeForCount:
		if local := native.SliceAt[uintptr](value, int(min(call.Args[5]/uint64(native.WordSize), mostDimensions))); groupSize(local) > group {
			clear(local)
		}
	case mostSubGroups:
		var memory native.Scratch
		defer memory.Release()
		if block, ok := memory.Take(int(native.WordSize)); ok {
			*native.At[uintptr](block.Address) = uintptr(group)
			count := m.next.Number(cl.Slot(call.Slot), call.Args[0], call.Args[1], countForSize, uint64(native.WordSize), uint64(block.Address))
			if most := native.At[uintptr](value); count != 0 {
				*most = min(*most, uintptr(count))
			}
		}
	}
}

// chooser is what decides the local size of a launch that gives none.
type chooser int

const (
	byDriver chooser = iota
	byKernel
	byUs
)

// chooseSize fills in a local size if the driver's own choice might exceed the described limits, since a kernel may rely on those.
func (m *imitator) chooseSize(call *builtin.Call, global, local []uintptr) chooser {
	group, hasGroup := m.model.Number(cl.DeviceMaxWorkGroupSize)
	items := m.model.Numbers(cl.DeviceMaxWorkItemSizes)
	if !hasGroup && items == nil {
		return byDriver
	}
	kernel, device := call.Args[kernelArg], m.next.Number(cl.GetCommandQueueInfo, call.Args[queueArg], cl.QueueDevice)
	room := m.next.Number(cl.GetKernelWorkGroupInfo, kernel, device, cl.KernelWorkGroupSize)
	mayExceed := hasGroup && room > group
	for i := range min(len(global), len(items)) {
		mayExceed = mayExceed || min(room, uint64(global[i])) > items[i]
	}
	if !mayExceed {
		return byDriver
	}
	m.next.WithInfo(cl.GetKernelWorkGroupInfo, func(answer []byte) { copy(local, native.ValuesIn[uintptr](answer)) }, kernel, device, cl.KernelCompileWorkGroupSize)
	if local[0] != 0 {
		return byKernel
	}
	if hasGroup {
		room = min(room, group)
	}
	m.next.WithInfo(cl.GetDeviceInfo, func(answer []byte) { copy(local, native.ValuesIn[uintptr](answer)) }, device, cl.DeviceMaxWorkItemSizes)
	for i := range local {
		most := min(room, uint64(local[i]))
		if i < len(items) {
			most = min(most, items[i])
		}
		local[i] = largestDivisor(global[i], uintptr(most))
		room /= uint64(local[i])
	}
	return byUs
}

// largestDivisor returns one that is no more than most, or else 1.
func largestDivisor(number, most uintptr) uintptr {
	divisor := max(min(number, most), 1)
	for number%divisor != 0 {
		divisor--
	}
	return divisor
}

// suggestSize suggests the size that a launch would be given.
func (m *imitator) suggestSize(call *builtin.Call) {
	m.next.Forward(call)
	if global := sizesOf(call, globalArg); call.Status == cl.Success && len(global) > 0 {
		m.chooseSize(call, global, sizesOf(call, localArg))
	}
}
