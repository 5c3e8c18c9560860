package dispatch

import (
	"time"

	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader"
)

const knownDeviceTypes = cl.DeviceTypeDefault | cl.DeviceTypeCPU | cl.DeviceTypeGPU | cl.DeviceTypeAccelerator | cl.DeviceTypeCustom

// listDevices implements clGetDeviceIDs when the devices setting filters devices.
func (d *Dispatcher) listDevices(platformID uintptr, deviceType uint64, capacity uint32, list, countOut uintptr) cl.Status {
	platform, wantsAll := d.findPlatform(platformID), deviceType&cl.DeviceTypeAll == cl.DeviceTypeAll
	switch {
	case platform == nil:
		return cl.InvalidPlatform
	case !wantsAll && (deviceType == 0 || deviceType&^knownDeviceTypes != 0):
		return cl.InvalidDeviceType
	case !hasOutput(capacity, list, countOut):
		return cl.InvalidValue
	}
	count := 0
	for i := range platform.Visible {
		if device := &platform.Visible[i]; wantsAll && device.InAll || !wantsAll && device.Type&deviceType != 0 {
			if list != 0 && uint32(count) < capacity {
				setHandle(list, count, device.ID)
			}
			count++
		}
	}
	setCount(countOut, count)
	if count == 0 {
		return cl.DeviceNotFound
	}
	return cl.Success
}

// createContextFromType implements clCreateContextFromType when the devices setting filters devices.
func (d *Dispatcher) createContextFromType(call *translate.Call) (context uint64, _ cl.Status) {
	properties, deviceType, notify, userData := uintptr(call.Args[0]), call.Args[1], uintptr(call.Args[2]), uintptr(call.Args[3])
	out := native.At[struct {
		count  uint32
		status cl.Status
	}](native.AddressOf(&call.Scratch))
	platform := d.ContextPlatform(properties)
	if status := d.listDevices(platform, deviceType, 0, 0, native.AddressOf(&out.count)); status != cl.Success {
		return 0, status
	}
	var scratch native.Scratch
	defer scratch.Release()
	devices, ok := scratch.Take(int(out.count) * int(native.WordSize))
	if !ok {
		return 0, cl.OutOfHostMemory
	}
	out.status = d.listDevices(platform, deviceType, out.count, devices.Address, 0)
	create := d.Router.Stubs().Routes[cl.CreateContext]
	context = uint64(native.Call(create, properties, uintptr(out.count), devices.Address, notify, userData, native.AddressOf(&out.status)))
	return context, out.status
}

// askDriverForDevices handles clGetDeviceIDs if the driver's first such call must run alone, or
// is to be timed for the log. It returns true if the call must still be forwarded.
func (d *Dispatcher) askDriverForDevices(vendor *vendor, call *translate.Call, timesDevices bool) (forward bool) {
	id := uintptr(call.Args[0])
	platform := d.findPlatform(id)
	isTimed := timesDevices && platform != nil && vendor.devicesTimed.CompareAndSwap(false, true)
	var began time.Time
	if isTimed {
		began = time.Now()
	}
	if vendor.RacyDeviceStart {
		d.startDevices(vendor, id)
	}
	if isTimed {
		call.Status = vendor.Call(cl.GetDeviceIDs, call.Args[:5]...)
		loader.LogDeviceTime(d.Log(), platform, "the program", time.Since(began))
	}
	return !isTimed
}

// startDevices lets one thread make a driver's first clGetDeviceIDs while the others wait. The wait is bounded,
// since that thread may be suspended, may have left by longjmp, or may exist only in the parent of a fork.
func (d *Dispatcher) startDevices(vendor *vendor, platform uintptr) {
	if vendor.devicesStarted.isSet(d.Threads) {
		return
	}
	self := d.Threads.Current()
	vendor.startingThread.CompareAndSwap(0, self)
	if starter := vendor.startingThread.Load(); starter == self {
		var scratch native.Scratch
		if count, ok := scratch.Take(4); ok {
			vendor.Call(cl.GetDeviceIDs, uint64(platform), cl.DeviceTypeAll, 0, 0, uint64(count.Address))
		}
		scratch.Release()
	} else {
		stalls(d.Threads, starter, func() bool { return vendor.devicesStarted.isSet(d.Threads) })
	}
	vendor.devicesStarted.set(d.Threads)
}
