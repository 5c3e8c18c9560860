package icd

import (
	"slices"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// These limits reject the garbage size of a driver that did not write its output parameter.
const (
	maxInfoSize = 64 << 20
	maxDevices  = 1 << 16
)

// ReadInfo calls a clGetXxxInfo function through ask, first for the size and then for the answer, which it passes to use.
// The answer is valid only until use returns, and nothing stays allocated.
func ReadInfo(ask func(size, value, sizeOut uint64) cl.Status, use func(answer []byte)) cl.Status {
	var forSize, forAnswer native.Scratch
	defer forSize.Release()
	defer forAnswer.Release()
	block, ok := forSize.Take(int(native.WordSize))
	if !ok {
		return cl.OutOfHostMemory
	}
	size := native.At[uintptr](block.Address)
	if status := ask(0, 0, uint64(block.Address)); status != cl.Success {
		return status
	}
	if *size == 0 {
		use(nil)
		return cl.Success
	}
	if *size > maxInfoSize {
		return cl.OutOfHostMemory
	}
	// The spare byte is for drivers that leave the terminator out of the size.
	if block, ok = forAnswer.Take(int(*size) + 1); !ok {
		return cl.OutOfHostMemory
	}
	status := ask(uint64(*size), uint64(block.Address), 0)
	if status == cl.Success {
		use(block.Bytes()[:*size])
	}
	return status
}

// WithInfo is ReadInfo for one of the driver's functions. head holds the arguments before param_value_size.
func (v *Vendor) WithInfo(slot cl.Slot, use func(answer []byte), head ...uint64) cl.Status {
	return ReadInfo(func(size, value, sizeOut uint64) cl.Status {
		var args [cl.MaxParams]uint64
		return v.Call(slot, append(append(args[:0], head...), size, value, sizeOut)...)
	}, use)
}

// Text is WithInfo for an answer that is a string.
func (v *Vendor) Text(slot cl.Slot, head ...uint64) (text string, status cl.Status) {
	status = v.WithInfo(slot, func(answer []byte) { text, _, _ = strings.Cut(string(answer), "\x00") }, head...)
	return text, status
}

// Text returns a string of clGetPlatformInfo.
func (p *Platform) Text(param uint64) (string, cl.Status) {
	return p.Vendor.Text(cl.GetPlatformInfo, uint64(p.ID), param)
}

// Devices returns the platform's devices of a type, or nil if clGetDeviceIDs fails.
func (p *Platform) Devices(deviceType uint64) []uintptr {
	devices, _ := listHandles(maxDevices, func(capacity, list, count uintptr) cl.Status {
		return p.Vendor.Call(cl.GetDeviceIDs, uint64(p.ID), deviceType, uint64(capacity), uint64(list), uint64(count))
	})
	return devices
}

// DeviceText returns a string of clGetDeviceInfo, or "".
func (p *Platform) DeviceText(device uintptr, param uint64) string {
	text, _ := p.Vendor.Text(cl.GetDeviceInfo, uint64(device), param)
	return text
}

// DeviceNumber returns an integer of clGetDeviceInfo, or 0.
func (p *Platform) DeviceNumber(device uintptr, param uint64) (number uint64) {
	p.Vendor.WithInfo(cl.GetDeviceInfo, func(answer []byte) {
		for _, b := range slices.Backward(answer) {
			number = number<<8 | uint64(b)
		}
	}, uint64(device), param)
	return number
}

// listHandles calls ask twice in the usual OpenCL way: first for the count, and then for the handles.
func listHandles(limit uint32, ask func(capacity, list, count uintptr) cl.Status) ([]uintptr, cl.Status) {
	count := native.New[uint32]()
	defer native.Free(count)
	if status := ask(0, 0, native.AddressOf(count)); status != cl.Success || *count == 0 {
		return nil, status
	}
	if *count > limit {
		return nil, cl.OutOfHostMemory
	}
	list := native.NewSlice[uintptr](int(*count))
	defer native.Free(&list[0])
	if status := ask(uintptr(*count), native.AddressOf(&list[0]), 0); status != cl.Success {
		return nil, status
	}
	return slices.Clone(list), cl.Success
}
