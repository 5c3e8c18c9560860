package imitate

import (
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// The words of a memory object's record. A sub-buffer, or an image of another object, has no charge and holds a
// reference to its parent. accountAt is the address of the counter that was charged.
const sizeAt, parentAt, chargeAt, accountAt, memoryWords = 0, 1, 2, 3, 4

// charge is what an allocation takes of one device's memory.
type charge struct {
	account *atomic.Uint64
	bytes   uint64
}

func (c charge) cancel() {
	if c.account != nil {
		c.account.Add(-c.bytes)
	}
}

// reserve takes room for a new object in the call's context, or else refuses the call. tooLarge is the error for one
// that exceeds the limit of one allocation. The devices of a context are taken to share its objects evenly.
func (m *imitator) reserve(call *builtin.Call, size uint64, tooLarge cl.Status) (reserved charge, ok bool) {
	var first, count uint64
	m.next.WithInfo(cl.GetContextInfo, func(answer []byte) {
		if devices := native.ValuesIn[uintptr](answer); len(devices) > 0 {
			first, count = uint64(devices[0]), uint64(len(devices))
		}
	}, call.Args[0], cl.ContextDevices)
	device := m.device(first)
	if device == nil {
		return charge{}, true
	}
	reason := m.board.Begin()
	reason.Words(call.Function().Name())
	total, hasTotal := m.model.Number(cl.DeviceGlobalMemSize)
	most, hasMost := m.model.Number(cl.DeviceMaxMemAllocSize)
	if !hasMost {
		most = total
	}
	if (hasMost || hasTotal) && size > most {
		refuse(call, tooLarge, reason.Words(" asks for one allocation of ").Excess(size, most, " bytes"))
		return charge{}, false
	}
	reserved = charge{&device.used, size / count}
	if used := device.used.Add(reserved.bytes); hasTotal && used > total {
		reserved.cancel()
		refuse(call, cl.MemObjectAllocationFailure, reason.Words(" brings the memory in use to ").Excess(used, total, " bytes"))
		return charge{}, false
	}
	return reserved, true
}

func (m *imitator) addMemory(handle, size, parent uint64, reserved charge) {
	m.memory.Retain(uintptr(parent))
	words := [memoryWords]uint64{sizeAt: size, parentAt: parent, chargeAt: reserved.bytes, accountAt: uint64(native.AddressOf(reserved.account))}
	m.memory.Add(uintptr(handle), words[:], records.KeepObject)
}

// createBuffer also serves clSVMAlloc.
func (m *imitator) createBuffer(call *builtin.Call) {
	size := call.Args[2]
	if cl.Slot(call.Slot) == cl.CreateBufferWithProperties {
		size = call.Args[3]
	}
	reserved, ok := m.reserve(call, size, cl.InvalidBufferSize)
	if !ok {
		return
	}
	if m.next.Forward(call); call.Value == 0 {
		reserved.cancel()
		return
	}
	m.addMemory(call.Value, size, 0, reserved)
}

func (m *imitator) createSubBuffer(call *builtin.Call) {
	if m.next.Forward(call); call.Status != cl.Success {
		return
	}
	region := native.At[struct{ origin, size uintptr }](uintptr(call.Args[3]))
	if bits, _ := m.model.Number(cl.DeviceMemBaseAddrAlign); bits >= 8 && uint64(region.origin)%(bits/8) != 0 {
		m.next.Call(cl.ReleaseMemObject, call.Value)
		reason := m.board.Begin()
		reason.Words("a sub-buffer begins at byte ").Number(uint64(region.origin)).Words(", and the device needs a multiple of ").Number(bits / 8)
		refuse(call, cl.MisalignedSubBufferOffset, &reason)
		return
	}
	m.addMemory(call.Value, uint64(region.size), call.Args[0], charge{})
}

// createSized makes an object whose size only the driver knows. parent is the object whose memory it uses, or 0.
func (m *imitator) createSized(call *builtin.Call, parent uint64) {
	if m.next.Forward(call); call.Status != cl.Success {
		return
	}
	handle := call.Value
	if parent != 0 {
		m.addMemory(handle, 0, parent, charge{})
		return
	}
	size := m.next.Number(cl.GetMemObjectInfo, handle, cl.MemSize)
	if reserved, ok := m.reserve(call, size, cl.MemObjectAllocationFailure); ok {
		m.addMemory(handle, size, 0, reserved)
	} else {
		m.next.Call(cl.ReleaseMemObject, handle)
	}
}

// freeMemory drops the records first, since another thread may be given the same handle as soon as the driver has freed it.
func (m *imitator) freeMemory(call *builtin.Call) {
	switch args := &call.Args; cl.Slot(call.Slot) {
	case cl.ReleaseMemObject:
		m.release(uintptr(args[0]))
	case cl.SVMFree:
		m.release(uintptr(args[1]))
	default:
		if args[2] != 0 && args[3] == 0 { // A callback would call clSVMFree itself.
			for _, pointer := range native.SliceAt[uintptr](uintptr(args[2]), int(uint32(args[1]))) {
				m.release(pointer)
			}
		}
	}
	m.next.Forward(call)
}

func (m *imitator) release(handle uintptr) {
	for handle != 0 {
		record, isKnown := m.memory.Find(handle)
		if !isKnown || record.Len() != memoryWords {
			return
		}
		parent, reserved := record.Word(parentAt), charge{native.At[atomic.Uint64](uintptr(record.Word(accountAt))), record.Word(chargeAt)}
		if !m.memory.Ref(handle).Release(func() {}, func() {}) {
			return
		}
		reserved.cancel()
		handle = uintptr(parent)
	}
}
