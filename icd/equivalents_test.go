//go:build linux

package icd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// offeringIL returns a driver whose clCreateProgramWithILKHR, found by extension lookup, is the function in the named
// slot.
func offeringIL(version, slot string) harness.Driver {
	return harness.Driver{
		Name: "old", Version: version, Length: harness.SlotsOf(version), Functions: map[string]string{"clCreateProgramWithILKHR": slot},
	}
}

func TestAnEquivalentIsLookedUpOnceAndOnlyWhenWanted(t *testing.T) {
	for version, lookUp := range map[string]cl.Slot{"1.1": cl.GetExtensionFunctionAddress, "1.2": cl.GetExtensionFunctionAddressForPlatform} {
		t.Run(version, func(t *testing.T) {
			driver, fake := handshake(t, offeringIL(version, "clFlush"))
			vendor := driver.Platforms[0].Vendor
			for range 2 {
				assert.Equal(t, vendor.Entries[cl.Flush], vendor.Equivalent(0, cl.CreateProgramWithIL))
				assert.Zero(t, vendor.Equivalent(0, cl.CreateCommandQueueWithProperties), "the driver has none")
				assert.Zero(t, vendor.Equivalent(0, cl.CloneKernel), "no extension has one")
			}
			assert.Equal(t, []cl.Slot{lookUp, lookUp}, fake.Calls().Slots())
		})
	}
}

func TestAnEquivalentInTheTableNeedsNoLookUp(t *testing.T) {
	driver, fake := handshake(t, harness.Driver{Name: "fission", Slots: map[string]harness.Slot{"clRetainDevice": harness.Null}})
	vendor := driver.Platforms[0].Vendor
	assert.Equal(t, vendor.Entries[cl.RetainDeviceEXT], vendor.Equivalent(0, cl.RetainDevice))
	assert.Empty(t, fake.Calls())
}

func TestPlatformsOfOneTableMustNotDisagreeOnAnEquivalent(t *testing.T) {
	for name, c := range map[string]struct {
		sibling harness.Driver
		found   bool
	}{
		"the same": {offeringIL("1.2", "clFlush"), true},
		"none":     {harness.Driver{Name: "plain", Version: "1.2"}, true},
		"another":  {offeringIL("1.2", "clFinish"), false},
	} {
		d := offeringIL("1.2", "clFlush")
		c.sibling.SameTable = true
		d.Siblings = []harness.Driver{c.sibling}
		assert.Equal(t, c.found, firstPlatform(t, d).Vendor.Equivalent(0, cl.CreateProgramWithIL) != 0, name)
	}
}

func TestAnEquivalentMustPointToCode(t *testing.T) {
	driver, fake := handshake(t, offeringIL("1.2", "clFlush"))
	fake.On(cl.GetExtensionFunctionAddressForPlatform, func(call *inprocess.Call) { call.Value = 0x1234 })
	assert.Zero(t, driver.Platforms[0].Vendor.Equivalent(0, cl.CreateProgramWithIL))
}
