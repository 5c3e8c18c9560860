//go:build linux

package translate_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// withKernel returns a driver without clCloneKernel, and a kernel that it has made.
func withKernel(t *testing.T, d harness.Driver) (f fixture, kernel uint64) {
	f = newFixture(t, d)
	f.On(cl.CreateKernel, func(call *inprocess.Call) { call.Value = uintptr(f.newObject()) })
	f.On(cl.GetKernelInfo, func(call *inprocess.Call) {
		if call.Args[1] == kernelProgram {
			call.Answer(word(f.object))
		} else {
			call.Answer(harness.Text("k"))
		}
	})
	call := f.newCall(cl.CreateKernel, f.object)
	f.Run(call)
	return f, call.Value
}

func TestACloneGetsTheLastCallForEachArgumentAndParameter(t *testing.T) {
	const pointers, fineGrain = 0x11B6, 0x11B7
	f, kernel := withKernel(t, ofVersion("2.0"))
	text := inprocess.Copy(t, []byte("abcdefghijklmnopqrstuvwxyz0123456789")...)
	for _, call := range []struct {
		slot cl.Slot
		args args
	}{
		{cl.SetKernelArg, args{40, 2, text}}, {cl.SetKernelArg, args{40, 36, text}}, {cl.SetKernelArg, args{40, 3, text + 1}},
		{cl.SetKernelArg, args{0, 4, text}}, {cl.SetKernelArgSVMPointer, args{0, 0x5000}},
		{cl.SetKernelArgSVMPointer, args{1, 0x6000}}, {cl.SetKernelArg, args{1, 1, text}},
		{cl.SetKernelArg, args{2, 1 << 20, 0}},
		{cl.SetKernelExecInfo, args{pointers, 16, text}}, {cl.SetKernelExecInfo, args{fineGrain, 4, text}}, {cl.SetKernelExecInfo, args{pointers, 8, text + 8}},
	} {
		f.Run(f.newCall(call.slot, append(args{kernel}, call.args...)...))
	}
	for range 2 { // The second is a clone of the first.
		call, calls := f.run(cl.CloneKernel, kernel)
		require.Equal(t, cl.Success, call.Status)
		kernel = call.Value
		var got []string
		for _, c := range calls {
			switch a := c.Args; {
			case a[0] != kernel:
			case c.Slot == cl.SetKernelArgSVMPointer || a[3] == 0:
				got = append(got, fmt.Sprintf("%v %x %x", c.Slot, a[1], a[2]))
			default:
				got = append(got, fmt.Sprintf("%v %x %s", c.Slot, a[1], inprocess.Read[byte](a[3], int(a[2]))))
			}
		}
		assert.Equal(t, []string{
			"clSetKernelArgSVMPointer 0 5000", "clSetKernelArg 1 a", "clSetKernelArg 2 100000", "clSetKernelArg 28 bcd",
			"clSetKernelExecInfo 11b6 ijklmnop", "clSetKernelExecInfo 11b7 abcd",
		}, got)
	}
}

func TestACloneGetsWhatWasSetThroughArmsExtension(t *testing.T) {
	const pointers, pointersARM = 0x11B6, 0x40B8
	f, kernel := withKernel(t, offering(ofVersion("1.2"), "ARM", cl.SetKernelArgSVMPointer, cl.SetKernelExecInfo))
	f.run(cl.SetKernelArgSVMPointer, kernel, 3, 0x5000)
	f.run(cl.SetKernelExecInfo, kernel, pointers, 4, inprocess.Copy[uint32](t, 7))
	call, calls := f.run(cl.CloneKernel, kernel)
	require.Equal(t, cl.Success, call.Status)
	set, exec := calls.Of(cl.SetKernelArgSVMPointer), calls.Of(cl.SetKernelExecInfo)
	require.Len(t, set, 1)
	require.Len(t, exec, 1)
	assert.Equal(t, args{call.Value, 3, 0x5000}, set[0])
	assert.Equal(t, args{call.Value, pointersARM, 4}, exec[0][:3])
	assert.Equal(t, []uint32{7}, inprocess.Read[uint32](exec[0][3], 1))
}

func TestAnImageOfASubBufferKeepsTheWholeBufferAnArgument(t *testing.T) {
	f, kernel := withKernel(t, ofVersion("2.0"))
	create := func(slot cl.Slot, arguments ...uint64) uint64 {
		f.On(slot, func(call *inprocess.Call) { call.Value = uintptr(f.newObject()) })
		call := f.newCall(slot, arguments...)
		f.Run(call)
		return call.Value
	}
	whole := create(cl.CreateBuffer, f.object)
	part := create(cl.CreateSubBuffer, whole)
	image := create(cl.CreateImage, f.object, 0, 0, inprocess.Copy(t, cl.ImageDescriptor{MemObject: uintptr(part)}))
	f.Run(f.newCall(cl.SetKernelArg, kernel, 0, uint64(len(word(whole))), inprocess.Copy(t, word(whole)...)))
	var settings []int
	for _, released := range []uint64{whole, part, image} {
		f.Run(f.newCall(cl.ReleaseMemObject, released))
		_, calls := f.run(cl.CloneKernel, kernel)
		settings = append(settings, len(calls.Of(cl.SetKernelArg)))
	}
	assert.Equal(t, []int{1, 1, 0}, settings)
}

func TestADriverThatClonesKernelsIsNotWatched(t *testing.T) {
	f := newFixture(t, ofVersion("2.1"))
	for _, slot := range (slots{cl.CreateKernel, cl.ReleaseKernel, cl.SetKernelArg, cl.SetKernelExecInfo, cl.ReleaseMemObject}) {
		assert.False(t, f.Wraps(slot), "%v", slot)
	}
}
