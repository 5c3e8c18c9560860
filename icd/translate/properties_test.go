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
func (r fixture) list(words ...uint64) uint64 { return inprocess.Copy(r.t, append(words, 0)...) }

func TestQueuePropertiesBecomeBits(t *testing.T) {
	r := newFixture(t, ofVersion("1.2"))
	const slot = cl.CreateCommandQueueWithProperties
	for list, bits := range map[uint64]uint64{0: 0, r.list(): 0, r.list(queueProperties, profiling|vendorsBit): profiling | vendorsBit} {
		assert.Equal(t, args{r.object, 0x20, bits}, r.create(slot, cl.CreateCommandQueue, r.object, 0x20, list))
	}
	for list, status := range map[uint64]cl.Status{
		r.list(queueProperties, onDevice|outOfOrder, queueSize, 64): cl.InvalidQueueProperties,
		r.list(queuePriority, 1):                                    cl.InvalidQueueProperties,
		r.list(queueSize, 64):                                       cl.InvalidValue,
		r.list(queueProperties, asDefault):                          cl.InvalidValue,
		r.list(queueProperties, 0, queueProperties, 0):              cl.InvalidValue,
		r.list(0x4000, 1):                                           cl.InvalidValue,
	} {
		r.refuses(status, slot, r.object, 0x20, list)
	}
}

func TestTheQueueExtensionGetsAnyListButOneForADeviceSideQueue(t *testing.T) {
	const slot = cl.CreateCommandQueueWithProperties
	d := ofVersion("1.2")
	d.Functions = map[string]string{slot.String() + "KHR": slot.String()}
	r := newFixture(t, d)
	hinted := r.list(queuePriority, onDevice)
	assert.Equal(t, args{r.object, 0x20, hinted}, r.create(slot, slot, r.object, 0x20, hinted))
	r.refuses(cl.InvalidQueueProperties, slot, r.object, 0x20, r.list(queuePriority, 1, queueProperties, onDevice))
}

func TestQueueBitsBecomeAList(t *testing.T) {
	const slot, target = cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties
	r := newFixture(t, ofVersion("3.0", slot))
	assert.Equal(t, args{r.object, 0x20, 0}, r.create(slot, target, r.object, 0x20, 0))
	list := r.create(slot, target, r.object, 0x20, profiling|vendorsBit)[2]
	assert.Equal(t, args{queueProperties, profiling | vendorsBit, 0}, inprocess.Read[uint64](list, 3))
	r.refuses(cl.InvalidValue, slot, r.object, 0x20, onDevice)
}

func TestSamplerPropertiesBecomeArguments(t *testing.T) {
	const slot = cl.CreateSamplerWithProperties
	r := newFixture(t, ofVersion("1.2"))
	assert.Equal(t, args{r.object, 1, clamp, nearest}, r.create(slot, cl.CreateSampler, r.object, 0))
	assert.Equal(t, args{r.object, 0, repeat, linear}, r.create(slot, cl.CreateSampler, r.object, r.list(filter, linear, normalized, 0, addressing, repeat)))
	for _, words := range []args{{normalized, 2}, {addressing, 0x112F}, {addressing, 0x1135}, {filter, clamp}, {filter, linear, filter, linear}, {0x1155, 0}} {
		r.refuses(cl.InvalidValue, slot, r.object, r.list(words...))
	}
}

func TestSamplerArgumentsBecomeAList(t *testing.T) {
	r := newFixture(t, ofVersion("3.0", cl.CreateSampler))
	list := r.create(cl.CreateSampler, cl.CreateSamplerWithProperties, r.object, 5, repeat, linear)[1]
	assert.Equal(t, args{normalized, 1, addressing, repeat, filter, linear, 0}, inprocess.Read[uint64](list, 7))
}

func TestMemoryObjectsTakeOnlyAnEmptyList(t *testing.T) {
	r := newFixture(t, ofVersion("2.2"))
	assert.Equal(t, args{r.object, vendorsBit, 64, 0x30}, r.create(cl.CreateBufferWithProperties, cl.CreateBuffer, r.object, r.list(), vendorsBit, 64, 0x30))
	assert.Equal(t, args{r.object, vendorsBit, 0x10, 0, 0x30}, r.create(cl.CreateImageWithProperties, cl.CreateImage, r.object, 0, vendorsBit, 0x10, 0, 0x30))
	r.refuses(cl.InvalidProperty, cl.CreateBufferWithProperties, r.object, r.list(0x4000, 1))
	r.refuses(cl.InvalidProperty, cl.CreateImageWithProperties, r.object, r.list(0x4000, 1))
}
