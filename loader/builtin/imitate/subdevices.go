package imitate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// createSubDevices splits only the compute units that are shown.
func (m *imitator) createSubDevices(call *builtin.Call) {
	const equally, byCounts = 0x1086, 0x1087
	units, _ := m.model.Number(cl.DeviceMaxComputeUnits)
	properties := uintptr(call.Args[1])
	if units == 0 || properties == 0 || m.next.Number(cl.GetDeviceInfo, call.Args[0], cl.DeviceMaxComputeUnits) <= units {
		m.next.Forward(call)
		return
	}
	property := func(i uintptr) uint64 { return uint64(*native.At[uintptr](properties + i*native.WordSize)) }
	var wanted uint64
	status := cl.InvalidDevicePartitionCount
	switch property(0) {
	case equally:
		if wanted, status = property(1), cl.DevicePartitionFailed; wanted != 0 && wanted <= units {
			m.keepFirstSubDevices(call, uint32(units/wanted))
			return
		}
	case byCounts:
		for i := uintptr(1); property(i) != 0; i++ {
			wanted += property(i)
		}
	}
	if wanted <= units {
		m.next.Forward(call)
		return
	}
	reason := m.board.Begin()
	refuse(call, status, reason.Words("a partition needs ").Excess(wanted, units, " compute units"))
}

// keepFirstSubDevices lets the driver split all its units, and releases the sub-devices beyond the first few.
func (m *imitator) keepFirstSubDevices(call *builtin.Call, kept uint32) {
	device, properties := call.Args[0], call.Args[1]
	capacity, list, countOut := uint32(call.Args[2]), uintptr(call.Args[3]), uintptr(call.Args[4])
	var forCount, forDevices native.Scratch
	defer forCount.Release()
	defer forDevices.Release()
	total, ok := forCount.Take(4)
	if call.Status = cl.OutOfHostMemory; ok {
		call.Status = m.next.Call(cl.CreateSubDevices, device, properties, 0, 0, uint64(total.Address))
	}
	if call.Status != cl.Success {
		return
	}
	count := *native.At[uint32](total.Address)
	if kept = min(kept, count); list != 0 && capacity < kept {
		call.Status = cl.InvalidValue
		return
	}
	if list != 0 {
		all, ok := forDevices.Take(int(count) * int(native.WordSize))
		if call.Status = cl.OutOfHostMemory; ok {
			call.Status = m.next.Call(cl.CreateSubDevices, device, properties, uint64(count), uint64(all.Address), 0)
		}
		if call.Status != cl.Success {
			return
		}
		devices := native.ValuesIn[uintptr](all.Bytes())
		copy(native.SliceAt[uintptr](list, int(kept)), devices)
		for _, spare := range devices[kept:] {
			m.next.Call(cl.ReleaseDevice, uint64(spare))
		}
	}
	if countOut != 0 {
		*native.At[uint32](countOut) = kept
	}
}
