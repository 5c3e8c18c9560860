//go:build linux

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

type (
	slots = []cl.Slot
	args  = []uint64
)

// fixture is a Translator for a fake driver.
type fixture struct {
	*inprocess.Fake
	*translate.Translator
	t        *testing.T
	platform *icd.Platform
	// object belongs to the driver, and can be used as a handle of any type.
	object uint64
}

func newFixture(t *testing.T, d harness.Driver) fixture {
	t.Helper()
	fake := inprocess.Load(t, d)
	driver, err := icd.Handshake(fake.Library, icd.Options{})
	require.NoError(t, err)
	fake.Calls()
	platform := driver.Platforms[0]
	return fixture{fake, translate.For(platform.Vendor), t, platform, uint64(platform.ID)}
}

// ofVersion returns a driver that has the functions of a version, except those in without.
func ofVersion(version string, without ...cl.Slot) harness.Driver {
	d := harness.Driver{Name: "fake", Version: version, Length: harness.SlotsOf(version), Slots: map[string]harness.Slot{}}
	for _, slot := range without {
		d.Slots[slot.String()] = harness.Null
	}
	return d
}

// newCall returns a Call outside Go's memory, as in the library. Its scratch space is filled with garbage, as on a
// stack.
func (r fixture) newCall(slot cl.Slot, arguments ...uint64) *translate.Call {
	call := native.At[translate.Call](uintptr(inprocess.Copy(r.t, translate.Call{Slot: int32(slot), Value: 0xBAD})))
	copy(call.Args[:], arguments)
	for i := range call.Scratch {
		call.Scratch[i] = 0xA5A5A5A5A5A5A5A5
	}
	return call
}

// Run serves a call as the dispatcher would.
func (r fixture) Run(call *translate.Call) {
	if r.platform.Vendor.HasFor(call.Args[0], cl.Slot(call.Slot)) {
		r.Wrap(call)
	} else {
		r.Translate(call)
	}
}

// run makes a translated call. It returns the call, and the calls that the driver received apart from the initial
// extension lookups.
func (r fixture) run(slot cl.Slot, arguments ...uint64) (*translate.Call, inprocess.Calls) {
	r.t.Helper()
	require.True(r.t, r.Serves(slot), "%v", slot)
	r.Calls()
	call := r.newCall(slot, arguments...)
	r.Run(call)
	return call, r.Calls()
}

// create requires that a call succeeds by one call of target, and returns that call's arguments before errcode_ret.
func (r fixture) create(slot, target cl.Slot, arguments ...uint64) args {
	r.t.Helper()
	call, calls := r.run(slot, arguments...)
	require.Equal(r.t, cl.Success, call.Status)
	require.Equal(r.t, slots{target}, calls.Slots())
	assert.Equal(r.t, uint64(calls[0].Value), call.Value)
	return calls[0].Args[:len(calls[0].Args)-1]
}

// refuses checks that a call fails without reaching the driver.
func (r fixture) refuses(want cl.Status, slot cl.Slot, arguments ...uint64) {
	r.t.Helper()
	call, calls := r.run(slot, arguments...)
	assert.Equal(r.t, want, call.Status, "%v of %x", slot, arguments)
	assert.Zero(r.t, call.Value)
	assert.Empty(r.t, calls)
}

func (r fixture) fail(slot cl.Slot, status cl.Status) {
	r.On(slot, func(call *inprocess.Call) { call.Status, call.Value = status, 0 })
}

func TestServesReportsWhichFunctionsCanBeTranslated(t *testing.T) {
	d := ofVersion("1.0", cl.CreateSampler)
	d.Functions = map[string]string{"clCreateProgramWithILKHR": "clCreateProgramWithIL"}
	r := newFixture(t, d)
	assert.Empty(t, r.Calls(), "making a Translator asks the driver nothing")
	for slot, want := range map[cl.Slot]bool{
		cl.EnqueueFillBuffer:           true,
		cl.CreateProgramWithIL:         true,
		cl.GetKernelSubGroupInfo:       false,
		cl.CreateSamplerWithProperties: false,
		cl.CloneKernel:                 false,
	} {
		assert.Equal(t, want, r.Serves(slot), "%v", slot)
	}
}

func TestATranslationThatFindsNoExtensionFunctionFails(t *testing.T) {
	r := newFixture(t, ofVersion("1.2"))
	call := r.newCall(cl.CreateProgramWithIL, r.object)
	r.Run(call)
	assert.Equal(t, cl.InvalidOperation, call.Status)
	assert.Zero(t, call.Value)
}

func TestAnExtensionFunctionGetsTheCallAndGivesTheResult(t *testing.T) {
	d := ofVersion("1.2")
	d.Functions = map[string]string{"clCreateProgramWithILKHR": "clCreateProgramWithIL"}
	r := newFixture(t, d)
	assert.Equal(t, args{r.object, 0x10, 7}, r.create(cl.CreateProgramWithIL, cl.CreateProgramWithIL, r.object, 0x10, 7))

	r.fail(cl.CreateProgramWithIL, cl.InvalidValue)
	call, _ := r.run(cl.CreateProgramWithIL, r.object, 0x10, 7)
	assert.Equal(t, cl.InvalidValue, call.Status)
	assert.Zero(t, call.Value)
}
