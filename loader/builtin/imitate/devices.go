package imitate

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/shown"
)

// object is a platform or a root device. Those are never destroyed, so neither is this.
type object struct {
	// used counts the bytes of a device's memory objects.
	used atomic.Uint64
	*shown.Device
	slot   cl.Slot
	handle uint64
	next   *object
}

func findMet(first *object, slot cl.Slot, handle uint64) *object {
	for first != nil && (first.handle != handle || first.slot != slot) {
		first = first.next
	}
	return first
}

// device returns a device's root device, or nil if the handle is no device.
func (m *imitator) device(handle uint64) *object {
	for handle != 0 {
		if known := findMet(m.met.Load(), cl.GetDeviceInfo, handle); known != nil {
			return known
		}
		parent := m.next.Number(cl.GetDeviceInfo, handle, cl.DeviceParent)
		if parent == 0 || parent == handle {
			return m.meet(cl.GetDeviceInfo, handle, cl.DeviceVersion)
		}
		handle = parent
	}
	return nil
}

func (m *imitator) shownDevice(handle uint64) *shown.Device {
	if device := m.device(handle); device != nil {
		return device.Device
	}
	return nil
}

// subject returns the object of clGetPlatformInfo or clGetDeviceInfo, or nil if there is none.
func (m *imitator) subject(call *builtin.Call) *object {
	slot, handle := cl.Slot(call.Slot), call.Args[0]
	if slot == cl.GetDeviceInfo {
		return m.device(handle)
	}
	if known := findMet(m.met.Load(), slot, handle); known != nil {
		return known
	}
	return m.meet(slot, handle, cl.PlatformVersion)
}

// meet works out how an object is shown, and says what had to be lowered. It allocates nothing for a handle that the
// driver rejects in the query for its version.
func (m *imitator) meet(slot cl.Slot, handle, versionQuery uint64) *object {
	if m.next.WithInfo(slot, func([]byte) {}, handle, versionQuery) != cl.Success {
		return nil
	}
	next := unsafe.Pointer(m.next)
	ask := func(query uint32) (copied []byte, ok bool) {
		status := (*builtin.Next)(next).WithInfo(slot, func(answer []byte) { copied = slices.Clone(answer) }, handle, uint64(query))
		return copied, status == cl.Success
	}
	met := native.Make[object]()
	if met.slot, met.handle = slot, handle; slot == cl.GetDeviceInfo {
		met.Device = m.model.ShowDevice(ask)
	} else {
		met.Device = m.model.ShowPlatform(ask)
	}
	for {
		met.next = m.met.Load()
		if other := findMet(met.next, slot, handle); other != nil {
			return other
		}
		if m.met.CompareAndSwap(met.next, met) {
			break
		}
	}
	m.board.List("lowered to what "+met.RealName+" can do:", met.Lowered)
	return met
}

// meetDevicesOf says what was lowered for a context's devices, in case the program asks nothing about them.
func (m *imitator) meetDevicesOf(context uint64) {
	m.next.WithInfo(cl.GetContextInfo, func(answer []byte) {
		for _, device := range native.ValuesIn[uintptr](answer) {
			m.device(uint64(device))
		}
	}, context, cl.ContextDevices)
}

// answer serves clGetPlatformInfo and clGetDeviceInfo.
func (m *imitator) answer(call *builtin.Call) {
	subject, query := m.subject(call), uint32(call.Args[1])
	if subject == nil {
		m.next.Forward(call)
		return
	}
	answer, isOurs := subject.Answer(query)
	bytes := unsafe.Slice(unsafe.StringData(answer), len(answer))
	// A sub-device may have less of these than its root is shown with.
	isShared := query == cl.DeviceMaxComputeUnits || query == cl.DeviceMaxSubDevices
	if !isOurs || isShared && m.next.Number(cl.GetDeviceInfo, call.Args[0], uint64(query)) < cl.NumberIn(bytes) {
		m.next.Forward(call)
		return
	}
	call.Status = icd.Reply(bytes, call.Args[2], call.Args[3], call.Args[4])
}

// chooseByType serves clGetDeviceIDs and clCreateContextFromType. Both take the type second.
func (m *imitator) chooseByType(call *builtin.Call) {
	const kinds = cl.DeviceTypeCPU | cl.DeviceTypeGPU | cl.DeviceTypeAccelerator | cl.DeviceTypeCustom
	described, isGiven := m.model.Number(cl.DeviceType)
	asked := call.Args[1]
	switch {
	case !isGiven || asked&kinds == 0 || asked&^(kinds|cl.DeviceTypeDefault) != 0:
	case asked&kinds&described != 0:
		call.Args[1] = cl.DeviceTypeAll
	case asked&cl.DeviceTypeDefault != 0:
		call.Args[1] = cl.DeviceTypeDefault
	default:
		m.findNoDevice(call)
		return
	}
	m.next.Forward(call)
	if call.Args[1] = asked; cl.Slot(call.Slot) == cl.CreateContextFromType && call.Status == cl.Success {
		m.meetDevicesOf(call.Value)
	}
}

// findNoDevice fails a request for a type of device that is not shown, unless the call is invalid anyway.
func (m *imitator) findNoDevice(call *builtin.Call) {
	call.Value, call.Status = 0, cl.DeviceNotFound
	if cl.Slot(call.Slot) != cl.GetDeviceIDs {
		return
	}
	capacity, list, count := uint32(call.Args[2]), call.Args[3], uintptr(call.Args[4])
	switch status := m.next.WithInfo(cl.GetPlatformInfo, func([]byte) {}, call.Args[0], cl.PlatformVersion); {
	case status != cl.Success:
		call.Status = status
	case list != 0 && capacity == 0 || list == 0 && count == 0:
		call.Status = cl.InvalidValue
	case count != 0:
		*native.At[uint32](count) = 0
	}
}
