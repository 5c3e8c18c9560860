//go:build linux

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/inprocess"
)

// These are from CL/cl.h, and not from the package under test.
const (
	queueProperties, queueSize, queuePriority  = 0x1093, 0x1094, 0x1096
	outOfOrder, profiling, onDevice, asDefault = 1, 2, 4, 8

	normalized, addressing, filter        = 0x1152, 0x1153, 0x1154
	clamp, repeat, nearest, linear        = 0x1132, 0x1133, 0x1140, 0x1141
	vendorsBit                     uint64 = 1 << 40
)

// list returns the address of a property list of words, with a terminating 0.
func (f fixture) list(words ...uint64) uint64 { return inprocess.Copy(f.t, append(words, 0)...) }

func TestQueuePropertiesBecomeBits(t *testing.T) {
	f := newFixture(t, ofVersion("1.2"))
	const slot = cl.CreateCommandQueueWithProperties
	for list, bits := range map[uint64]uint64{0: 0, f.list(): 0, f.list(queueProperties, profiling|vendorsBit): profiling | vendorsBit} {
		assert.Equal(t, args{f.object, 0x20, bits}, f.create(slot, cl.CreateCommandQueue, f.object, 0x20, list))
	}
	for list, status := range map[uint64]cl.Status{
		f.list(queueProperties, onDevice|outOfOrder, queueSize, 64): cl.InvalidQueueProperties,
		f.list(queuePriority, 1):                                    cl.InvalidQueueProperties,
		f.list(queueSize, 64):                                       cl.InvalidValue,
		f.list(queueProperties, asDefault):                          cl.InvalidValue,
		f.list(queueProperties, 0, queueProperties, 0):              cl.InvalidValue,
		f.list(0x4000, 1):                                           cl.InvalidValue,
	} {
		f.refuses(status, slot, f.object, 0x20, list)
	}
}

func TestTheQueueExtensionGetsAnyListButOneForADeviceSideQueue(t *testing.T) {
	const slot = cl.CreateCommandQueueWithProperties
	d := ofVersion("1.2")
	d.Functions = map[string]string{slot.String() + "KHR": slot.String()}
	f := newFixture(t, d)
	hinted := f.list(queuePriority, onDevice)
	assert.Equal(t, args{f.object, 0x20, hinted}, f.create(slot, slot, f.object, 0x20, hinted))
	f.refuses(cl.InvalidQueueProperties, slot, f.object, 0x20, f.list(queuePriority, 1, queueProperties, onDevice))
}

func TestQueueBitsBecomeAList(t *testing.T) {
	const slot, target = cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties
	f := newFixture(t, ofVersion("3.0", slot))
	assert.Equal(t, args{f.object, 0x20, 0}, f.create(slot, target, f.object, 0x20, 0))
	list := f.create(slot, target, f.object, 0x20, profiling|vendorsBit)[2]
	assert.Equal(t, args{queueProperties, profiling | vendorsBit, 0}, inprocess.Read[uint64](list, 3))
	f.refuses(cl.InvalidValue, slot, f.object, 0x20, onDevice)
}

func TestSamplerPropertiesBecomeArguments(t *testing.T) {
	const slot = cl.CreateSamplerWithProperties
	f := newFixture(t, ofVersion("1.2"))
	assert.Equal(t, args{f.object, 1, clamp, nearest}, f.create(slot, cl.CreateSampler, f.object, 0))
	assert.Equal(t, args{f.object, 0, repeat, linear}, f.create(slot, cl.CreateSampler, f.object, f.list(filter, linear, normalized, 0, addressing, repeat)))
	for _, words := range []args{{normalized, 2}, {addressing, 0x112F}, {addressing, 0x1135}, {filter, clamp}, {filter, linear, filter, linear}, {0x1155, 0}} {
		f.refuses(cl.InvalidValue, slot, f.object, f.list(words...))
	}
}

func TestSamplerArgumentsBecomeAList(t *testing.T) {
	f := newFixture(t, ofVersion("3.0", cl.CreateSampler))
	list := f.create(cl.CreateSampler, cl.CreateSamplerWithProperties, f.object, 5, repeat, linear)[1]
	assert.Equal(t, args{normalized, 1, addressing, repeat, filter, linear, 0}, inprocess.Read[uint64](list, 7))
}

func TestMemoryObjectsTakeOnlyAnEmptyList(t *testing.T) {
	f := newFixture(t, ofVersion("2.2"))
	assert.Equal(t, args{f.object, vendorsBit, 64, 0x30}, f.create(cl.CreateBufferWithProperties, cl.CreateBuffer, f.object, f.list(), vendorsBit, 64, 0x30))
	assert.Equal(t, args{f.object, vendorsBit, 0x10, 0, 0x30}, f.create(cl.CreateImageWithProperties, cl.CreateImage, f.object, 0, vendorsBit, 0x10, 0, 0x30))
	f.refuses(cl.InvalidProperty, cl.CreateBufferWithProperties, f.object, f.list(0x4000, 1))
	f.refuses(cl.InvalidProperty, cl.CreateImageWithProperties, f.object, f.list(0x4000, 1))
}
