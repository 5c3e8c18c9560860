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
func (f fixture) newCall(slot cl.Slot, arguments ...uint64) *translate.Call {
	call := native.At[translate.Call](uintptr(inprocess.Copy(f.t, translate.Call{Slot: int32(slot), Value: 0xBAD})))
	copy(call.Args[:], arguments)
	for i := range call.Scratch {
		call.Scratch[i] = 0xA5A5A5A5A5A5A5A5
	}
	return call
}

// Run serves a call as the dispatcher would.
func (f fixture) Run(call *translate.Call) {
	if f.platform.Vendor.HasFor(call.Args[0], cl.Slot(call.Slot)) {
		f.Wrap(call)
	} else {
		f.Translate(call)
	}
}

// run makes a translated call. It returns the call, and the calls that the driver received apart from the initial
// extension lookups.
func (f fixture) run(slot cl.Slot, arguments ...uint64) (*translate.Call, inprocess.Calls) {
	f.t.Helper()
	require.True(f.t, f.Serves(slot), "%v", slot)
	f.Calls()
	call := f.newCall(slot, arguments...)
	f.Run(call)
	return call, f.Calls()
}

// create requires that a call succeeds by one call of target, and returns that call's arguments before errcode_ret.
func (f fixture) create(slot, target cl.Slot, arguments ...uint64) args {
	f.t.Helper()
	call, calls := f.run(slot, arguments...)
	require.Equal(f.t, cl.Success, call.Status)
	require.Equal(f.t, slots{target}, calls.Slots())
	assert.Equal(f.t, uint64(calls[0].Value), call.Value)
	return calls[0].Args[:len(calls[0].Args)-1]
}

// refuses checks that a call fails without reaching the driver.
func (f fixture) refuses(want cl.Status, slot cl.Slot, arguments ...uint64) {
	f.t.Helper()
	call, calls := f.run(slot, arguments...)
	assert.Equal(f.t, want, call.Status, "%v of %x", slot, arguments)
	assert.Zero(f.t, call.Value)
	assert.Empty(f.t, calls)
}

func (f fixture) fail(slot cl.Slot, status cl.Status) {
	f.On(slot, func(call *inprocess.Call) { call.Status, call.Value = status, 0 })
}

func TestServesReportsWhichFunctionsCanBeTranslated(t *testing.T) {
	d := ofVersion("1.0", cl.CreateSampler)
	d.Functions = map[string]string{"clCreateProgramWithILKHR": "clCreateProgramWithIL"}
	f := newFixture(t, d)
	assert.Empty(t, f.Calls(), "making a Translator asks the driver nothing")
	for slot, want := range map[cl.Slot]bool{
		cl.EnqueueFillBuffer:           true,
		cl.CreateProgramWithIL:         true,
		cl.GetKernelSubGroupInfo:       false,
		cl.CreateSamplerWithProperties: false,
		cl.CloneKernel:                 true,
	} {
		assert.Equal(t, want, f.Serves(slot), "%v", slot)
	}
}

func TestATranslationThatFindsNoExtensionFunctionFails(t *testing.T) {
	f := newFixture(t, ofVersion("1.2"))
	call := f.newCall(cl.CreateProgramWithIL, f.object)
	f.Run(call)
	assert.Equal(t, cl.InvalidOperation, call.Status)
	assert.Zero(t, call.Value)
}

func TestAnExtensionFunctionGetsTheCallAndGivesTheResult(t *testing.T) {
	d := ofVersion("1.2")
	d.Functions = map[string]string{"clCreateProgramWithILKHR": "clCreateProgramWithIL"}
	f := newFixture(t, d)
	assert.Equal(t, args{f.object, 0x10, 7}, f.create(cl.CreateProgramWithIL, cl.CreateProgramWithIL, f.object, 0x10, 7))

	f.fail(cl.CreateProgramWithIL, cl.InvalidValue)
	call, _ := f.run(cl.CreateProgramWithIL, f.object, 0x10, 7)
	assert.Equal(t, cl.InvalidValue, call.Status)
	assert.Zero(t, call.Value)
}
