//go:build linux

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// These are from CL/cl.h and CL/cl_ext.h.
const (
	equally, byCounts, byAffinity                 = 0x1086, 0x1087, 0x1088
	equallyEXT, byCountsEXT, byNames, affinityEXT = 0x4050, 0x4051, 0x4052, 0x4053
	computeUnits, maxSubDevices, schemes, domains = 0x1002, 0x1043, 0x1044, 0x1045
	partitionType, parentEXT                      = 0x1046, 0x4054
	schemesEXT, domainsEXT, styleEXT              = 0x4055, 0x4056, 0x4058
	fission                                       = "cl_ext_device_fission"
)

// partitions are the same lists in both formats.
var partitions = []struct {
	core      []int
	extension []int64
}{
	{[]int{equally, 3, 0}, []int64{equallyEXT, 3, 0}},
	{[]int{byCounts, 1, -2, 0, 0}, []int64{byCountsEXT, 1, -2, 0, 0}},
	{[]int{byNames, 0, 2, -1, 0}, []int64{byNames, 0, 2, -1, 0}},
	{[]int{byAffinity, 1, 0}, []int64{affinityEXT, 0x10, 0}},
	{[]int{byAffinity, 2, 0}, []int64{affinityEXT, 4, 0}},
	{[]int{byAffinity, 4, 0}, []int64{affinityEXT, 3, 0}},
	{[]int{byAffinity, 8, 0}, []int64{affinityEXT, 2, 0}},
	{[]int{byAffinity, 16, 0}, []int64{affinityEXT, 1, 0}},
	{[]int{byAffinity, 32, 0}, []int64{affinityEXT, 0x100, 0}},
}

func withDeviceOn(t *testing.T, d harness.Driver, device harness.Device) (f fixture, handle uint64) {
	d.Devices = []harness.Device{device}
	f = newFixture(t, d)
	return f, uint64(f.platform.Devices(cl.DeviceTypeAll)[0])
}

// answerOf returns the answer to a query that the driver has refused, or nil.
func (f fixture) answerOf(device, param uint64) []byte {
	value, size := inprocess.Copy(f.t, make([]byte, 512)...), inprocess.Copy[uintptr](f.t, 0)
	call := f.refused(cl.GetDeviceInfo, device, param, 512, value, size)
	if f.Answer(call); call.Status != cl.Success {
		return nil
	}
	return inprocess.Read[byte](value, int(inprocess.Read[uintptr](size, 1)[0]))
}

func TestAPartitionIsConvertedInBothDirections(t *testing.T) {
	old, oldDevice := withDeviceOn(t, ofVersion("1.1"), harness.Device{Extensions: fission})
	modern, device := withDeviceOn(t, ofVersion("1.2", cl.CreateSubDevicesEXT), harness.Device{})
	count := inprocess.Copy[uint32](t, 0)
	for _, p := range partitions {
		var got any
		old.On(cl.CreateSubDevicesEXT, func(call *inprocess.Call) { got = inprocess.Read[int64](call.Args[1], len(p.extension)) })
		old.run(cl.CreateSubDevices, oldDevice, inprocess.Copy(t, p.core...), 0, 0, count)
		assert.Equal(t, p.extension, got)
		modern.On(cl.CreateSubDevices, func(call *inprocess.Call) { got = inprocess.Read[int](call.Args[1], len(p.core)) })
		modern.run(cl.CreateSubDevicesEXT, device, inprocess.Copy(t, p.extension...), 0, 0, count)
		assert.Equal(t, p.core, got)
	}
	old.refuses(cl.InvalidValue, cl.CreateSubDevices, oldDevice, inprocess.Copy(t, equally, 1, equally, 2, 0), 0, 0, count)

	for failure, want := range map[cl.Status]cl.Status{
		cl.DevicePartitionFailedEXT: cl.DevicePartitionFailed, cl.InvalidPartitionCountEXT: cl.InvalidDevicePartitionCount,
		cl.InvalidPartitionNameEXT: cl.InvalidValue, cl.InvalidProperty: cl.InvalidValue, cl.OutOfResources: cl.OutOfResources,
	} {
		old.fail(cl.CreateSubDevicesEXT, failure)
		call, _ := old.run(cl.CreateSubDevices, oldDevice, inprocess.Copy(t, equally, 1, 0), 0, 0, count)
		assert.Equal(t, want, call.Status)
	}
}

func TestSubDevicesThatDoNotFitAreReleased(t *testing.T) {
	f, device := withDeviceOn(t, ofVersion("1.2", cl.CreateSubDevicesEXT), harness.Device{})
	made := []uintptr{uintptr(f.newObject()), uintptr(f.newObject()), uintptr(f.newObject())}
	f.On(cl.CreateSubDevices, func(call *inprocess.Call) {
		if call.Args[3] == 0 {
			*native.At[uint32](uintptr(call.Args[4])) = uint32(len(made))
		} else {
			copy(native.SliceAt[uintptr](uintptr(call.Args[3]), int(call.Args[2])), made)
		}
	})
	out := inprocess.Copy[uintptr](t, 0, 0)
	_, calls := f.run(cl.CreateSubDevicesEXT, device, inprocess.Copy[int64](t, equallyEXT, 1, 0), 1, out, 0)
	assert.Equal(t, []uintptr{made[0], 0}, inprocess.Read[uintptr](out, 2))
	assert.Equal(t, [][]uint64{{uint64(made[1])}, {uint64(made[2])}}, calls.Of(cl.ReleaseDevice))
}

func TestPartitionQueriesAgreeWithTheTranslation(t *testing.T) {
	capable := func(units uint32) info {
		return info{
			computeUnits: harness.Uint(units),
			schemesEXT:   native.BytesOf([]int64{affinityEXT, byNames, equallyEXT}), domainsEXT: native.BytesOf([]int64{1, 0x10}),
		}
	}
	none := [][]byte{harness.Uint(0), word(0), harness.Ulong(0)}
	for name, c := range map[string]struct {
		driver harness.Driver
		device harness.Device
		want   [][]byte
	}{
		"with the extension": {
			ofVersion("1.1"), harness.Device{Extensions: fission, Info: capable(8)},
			[][]byte{harness.Uint(8), native.BytesOf([]int{equally, byAffinity}), harness.Ulong(1 | 16 | 32)},
		},
		"one compute unit":      {ofVersion("1.1"), harness.Device{Extensions: fission, Info: capable(1)}, none},
		"without the extension": {ofVersion("1.1"), harness.Device{Info: capable(8)}, none},
		"without its function":  {ofVersion("1.0"), harness.Device{Extensions: fission, Info: capable(8)}, none},
	} {
		f, device := withDeviceOn(t, c.driver, c.device)
		assert.Equal(t, c.want, [][]byte{f.answerOf(device, maxSubDevices), f.answerOf(device, schemes), f.answerOf(device, domains)}, name)
	}
}

func TestASubDeviceReportsItsPartitionInTheCoreFormat(t *testing.T) {
	f, device := withDeviceOn(t, ofVersion("1.1"), harness.Device{})
	var style []int64
	f.On(cl.GetDeviceInfo, func(call *inprocess.Call) {
		if answer, known := (info{cl.DeviceVersion: harness.Text("OpenCL 1.1 "), parentEXT: word(1), styleEXT: native.BytesOf(append(style, 0))[:8*len(style)]})[uint32(call.Args[1])]; known {
			call.Answer(answer)
		} else {
			call.Status = cl.InvalidValue
		}
	})
	for _, p := range partitions {
		for _, style = range [][]int64{p.extension, p.extension[:len(p.extension)-1]} { // Some drivers leave the terminator out.
			assert.Equal(t, native.BytesOf(p.core), f.answerOf(device, partitionType))
		}
	}
	style = []int64{0x4999, 1, 0}
	assert.Nil(t, f.answerOf(device, partitionType))
}
