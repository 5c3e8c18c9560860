//go:build linux

package icd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

func slotsWith(vendor *icd.Vendor, verdict icd.Verdict) (slots []cl.Slot) {
	for slot := range cl.Slot(cl.SlotCount) {
		if vendor.Verdict(slot) == verdict {
			slots = append(slots, slot)
		}
	}
	return slots
}

func functionsOf(vendor *icd.Vendor, object uintptr) (functions cl.Table) {
	for slot := range cl.Slot(cl.SlotCount) {
		functions[slot] = vendor.Read(object, slot).Function
	}
	return functions
}

// assertEndsAt checks that the vendor has the driver's own functions up to a slot, and none from there.
func assertEndsAt(t *testing.T, vendor *icd.Vendor, end int) {
	t.Helper()
	var want cl.Table
	copy(want[:], native.SliceAt[uintptr](vendor.Table, end))
	assert.Equal(t, want, functionsOf(vendor, 0))
	assert.Len(t, slotsWith(vendor, icd.Present), end)
	assert.Len(t, slotsWith(vendor, icd.PastEnd), cl.SlotCount-end)
}

func TestATableEndsWhereItsMemoryDoes(t *testing.T) {
	for _, version := range []string{"1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"} {
		t.Run(version, func(t *testing.T) {
			length := harness.SlotsOf(version)
			assertEndsAt(t, firstPlatform(t, harness.Driver{Name: "short", Version: version, Length: length}).Vendor, length)
		})
	}
}

func TestPastItsVersionATableEndsAtTheFirstWordThatIsNoFunction(t *testing.T) {
	for _, word := range []harness.Slot{harness.Data, harness.Junk, harness.AliasOf("clGetPlatformInfo")} {
		t.Run(string(word), func(t *testing.T) {
			d := harness.Driver{Name: "old", Version: "1.2", Slots: map[string]harness.Slot{"clSVMAlloc": word}}
			assertEndsAt(t, firstPlatform(t, d).Vendor, int(cl.SVMAlloc))
		})
	}
}

func TestFunctionsNewerThanTheClaimedVersionAreKept(t *testing.T) {
	assertEndsAt(t, firstPlatform(t, harness.Driver{Name: "modest", Version: "1.0"}).Vendor, cl.SlotCount)
}

func TestWithinItsVersionOnlyTheBadSlotIsLost(t *testing.T) {
	vendor := firstPlatform(t, harness.Driver{Name: "holes", Slots: map[string]harness.Slot{
		"clFlush": harness.Null, "clFinish": harness.Data, "clSVMAlloc": harness.Junk,
	}}).Vendor
	assert.Equal(t, []cl.Slot{cl.Flush, cl.Finish, cl.SVMAlloc}, slotsWith(vendor, icd.Null))
	assert.Len(t, slotsWith(vendor, icd.Present), cl.SlotCount-3)
	assert.Equal(t, cl.InvalidOperation, vendor.Call(cl.Finish, 0))
}

func TestTheDriversSymbolStandsInForAMissingPlatformQuery(t *testing.T) {
	driver, fake := handshake(t, harness.Driver{Name: "named", Slots: map[string]harness.Slot{"clGetPlatformInfo": harness.Null}})
	platform := driver.Platforms[0]
	assert.Equal(t, "named", platform.Name)
	assert.Equal(t, []cl.Slot{cl.GetPlatformInfo}, slotsWith(platform.Vendor, icd.Redirected))
	assert.Equal(t, fake.Library.Symbol("clGetPlatformInfo"), platform.Vendor.Read(0, cl.GetPlatformInfo).Function)
}

func TestASecondaryTableIsIdentifiedByItsFunctions(t *testing.T) {
	length := harness.SlotsOf("1.2")
	other := firstPlatform(t, harness.Driver{Name: "other"}).Vendor
	platform := firstPlatform(t, harness.Driver{Name: "owner", Version: "1.2", Length: length, SecondTable: true})
	owner, device := platform.Vendor, platform.Devices(cl.DeviceTypeAll)[0]

	assert.Nil(t, icd.OwnerByTable(device, []*icd.Vendor{other, owner}))
	assert.Same(t, owner, icd.Owner(device, []*icd.Vendor{other, owner}))
	assert.Nil(t, icd.Owner(device, []*icd.Vendor{other}))

	var want, sparse cl.Table
	copy(want[:], native.SliceAt[uintptr](*native.At[uintptr](device), length))
	assert.Equal(t, want, functionsOf(owner, device))
	assert.Equal(t, want, functionsOf(icd.Unknown(), device))

	sparse[cl.Flush] = want[cl.Finish]
	object := uintptr(inprocess.Copy(t, uintptr(inprocess.Copy(t, sparse))))
	assert.Same(t, owner, icd.Owner(object, []*icd.Vendor{other, owner}), "by the library of a function that no slot shares")
}

func TestAnEmptyTableHasNoFunction(t *testing.T) {
	object := uintptr(inprocess.Copy(t, uintptr(inprocess.Copy(t, cl.Table{}))))
	assert.Equal(t, cl.Table{}, functionsOf(icd.Unknown(), object))
}

func TestInvalidHandlesAreDetectedWithoutAFault(t *testing.T) {
	platform := firstPlatform(t, harness.Driver{Name: "fake"})
	assert.True(t, icd.IsObject(platform.ID))
	for _, handle := range []uintptr{0, 0x1234, platform.ID + 1, uintptr(inprocess.Copy[uintptr](t, 0x1238))} {
		assert.False(t, icd.CanRead(handle), "%#x", handle)
	}
	withEmptyTable := uintptr(inprocess.Copy(t, uintptr(inprocess.Copy(t, cl.Table{}))))
	assert.True(t, icd.CanRead(withEmptyTable))
	assert.False(t, icd.IsObject(withEmptyTable))
}

func TestNoRealDriverLosesASlot(t *testing.T) {
	for _, installed := range harness.RealDrivers {
		t.Run(installed.Name, func(t *testing.T) {
			library, err := dynlib.Open(harness.NewBare(t).RealLibrary(installed))
			require.NoError(t, err)
			driver, err := icd.Handshake(library, icd.Options{})
			require.NoError(t, err)
			vendor := driver.Platforms[0].Vendor
			// All four were built with the table of OpenCL 3.0.
			var want cl.Table
			copy(want[:], native.SliceAt[uintptr](vendor.Table, harness.SlotsOf("3.0")))
			if installed.Name == harness.PoCL.Name {
				want[cl.EnqueueWaitForEvents] = 0
			}
			for slot := range cl.Slot(cl.SlotCount) {
				assert.Equal(t, want[slot] != 0, vendor.Has(slot), "%v", slot)
			}
		})
	}
}

func TestIntelsPrivateTableIsNotTakenForLaterFunctions(t *testing.T) {
	old := harness.Driver{Name: "Intel(R) OpenCL", Version: "2.1", Slots: map[string]harness.Slot{"clSetProgramReleaseCallback": harness.AliasOf("clGetKernelArgInfo")}}
	platform := firstPlatform(t, old)
	assertEndsAt(t, platform.Vendor, int(cl.SetProgramReleaseCallback))

	hooked := platform.Vendor.Entries
	hooked[cl.GetKernelArgInfo] = hooked[cl.GetKernelInfo]
	functions := functionsOf(platform.Vendor, uintptr(inprocess.Copy(t, uintptr(inprocess.Copy(t, hooked)))))
	assert.Equal(t, make([]uintptr, cl.SlotCount-cl.SetProgramReleaseCallback), functions[cl.SetProgramReleaseCallback:])
}
