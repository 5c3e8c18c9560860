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
	"clmux/internal/skip"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// handshake loads a fake driver, requires the handshake to succeed, and clears the driver's record of calls.
func handshake(t *testing.T, d harness.Driver) (*icd.Driver, *inprocess.Fake) {
	t.Helper()
	fake := inprocess.Load(t, d)
	driver, err := icd.Handshake(fake.Library, icd.Options{})
	require.NoError(t, err)
	fake.Calls()
	return driver, fake
}

func firstPlatform(t *testing.T, d harness.Driver) *icd.Platform {
	t.Helper()
	driver, _ := handshake(t, d)
	return driver.Platforms[0]
}

func refusal(t *testing.T, library dynlib.Library) *skip.Error {
	t.Helper()
	driver, err := icd.Handshake(library, icd.Options{})
	assert.Nil(t, driver)
	var fault *skip.Error
	require.ErrorAs(t, err, &fault)
	return fault
}

func TestHandshakeIdentifiesThePlatformAndAsksForNoDevice(t *testing.T) {
	fake := inprocess.Load(t, harness.Driver{Name: "one", Version: "2.1", Suffix: "ONE"})
	driver, err := icd.Handshake(fake.Library, icd.Options{})
	require.NoError(t, err)
	assert.Equal(t, fake.Entry.Library, driver.Path)
	assert.Empty(t, driver.Rejected)
	require.Len(t, driver.Platforms, 1)
	platform := driver.Platforms[0]
	assert.Equal(t, []string{"one", "ONE", "OpenCL 2.1 fake"}, []string{platform.Name, platform.Suffix, platform.VersionText})
	assert.Equal(t, cl.Version21, platform.Version)
	assert.Equal(t, *native.At[uintptr](platform.ID), platform.Vendor.Table)
	assert.False(t, platform.Vendor.IsManaged())
	assert.NotContains(t, fake.Calls().Slots(), cl.GetDeviceIDs)
}

func TestAnUnparsableVersionCountsAs10(t *testing.T) {
	assert.Equal(t, cl.Version10, firstPlatform(t, harness.Driver{Name: "odd", Version: "next"}).Version)
}

func TestTheEntryPointIsFoundByLookUpOrAsASymbol(t *testing.T) {
	for _, d := range []harness.Driver{
		{Name: "look-up", Exports: harness.ExportLookupOnly},
		{Name: "symbol", Withhold: "clIcdGetPlatformIDsKHR"},
	} {
		assert.Equal(t, d.Name, firstPlatform(t, d).Name)
	}
}

func TestHandshakeSaysWhyADriverIsRefused(t *testing.T) {
	for _, c := range []struct {
		driver harness.Driver
		reason skip.Reason
		detail string
	}{
		{harness.Driver{Exports: harness.ExportLookupOnly, Withhold: harness.AtPlatforms}, skip.NotDriver, "does not offer clIcdGetPlatformIDsKHR"},
		{harness.Driver{Exports: harness.ExportLookupOnly, Withhold: harness.AtPlatforms, Functions: map[string]string{"clGetICDLoaderInfoOCLICD": ""}}, skip.IsLoader, "is an OpenCL loader"},
		{harness.Driver{NoPlatforms: true}, skip.NoPlatforms, "gave CL_PLATFORM_NOT_FOUND_KHR"},
		{harness.Driver{Length: 1}, skip.NoPlatforms, "platform 0 has no dispatch table"},
		{harness.Driver{Suffix: harness.None, Extensions: "cl_khr_icd_unloadable"}, skip.NoPlatforms, "neither an ICD suffix nor cl_khr_icd"},
		{harness.Driver{ICD: harness.ICD2FirstTagOnly}, skip.NoPlatforms, "only one of the two tags"},
		{harness.Driver{ICD: harness.ICD2SecondTagOnly}, skip.NoPlatforms, "only one of the two tags"},
		{harness.Driver{ICD: harness.ICD2, Withhold: "clIcdSetPlatformDispatchDataKHR"}, skip.NoPlatforms, "claims cl_khr_icd 2.0 without both"},
		{harness.Driver{ICD: harness.ICD2, Withhold: "clIcdGetFunctionAddressForPlatformKHR"}, skip.NoPlatforms, "claims cl_khr_icd 2.0 without both"},
	} {
		t.Run(c.detail, func(t *testing.T) {
			c.driver.Name = "bad"
			fault := refusal(t, inprocess.Load(t, c.driver).Library)
			assert.Equal(t, c.reason, fault.Reason)
			assert.Contains(t, fault.Detail, c.detail)
		})
	}
}

func TestAnUnrelatedLibraryIsNoDriver(t *testing.T) {
	library, err := dynlib.Open(harness.Local().Shared(t, harness.FakeSource("broken.c")))
	require.NoError(t, err)
	fault := refusal(t, library)
	assert.Equal(t, skip.NotDriver, fault.Reason)
	assert.Contains(t, fault.Detail, "does not export clGetExtensionFunctionAddress")
}

func TestAPlatformNeedsASuffixTheExtensionOrTheOption(t *testing.T) {
	assert.Empty(t, firstPlatform(t, harness.Driver{Name: "listed", Suffix: harness.None}).Suffix)
	assert.Equal(t, "FAKE", firstPlatform(t, harness.Driver{Name: "suffixed", Extensions: harness.None}).Suffix)

	neither := inprocess.Load(t, harness.Driver{Name: "neither", Suffix: harness.None, Extensions: harness.None})
	driver, err := icd.Handshake(neither.Library, icd.Options{AssumeICDExtension: true})
	require.NoError(t, err)
	assert.Equal(t, "neither", driver.Platforms[0].Name)
}

func TestABadPlatformDoesNotAffectTheDriversOthers(t *testing.T) {
	driver, _ := handshake(t, harness.Driver{Name: "first", Siblings: []harness.Driver{{Name: "bad", ICD: harness.ICD2FirstTagOnly}, {Name: "last"}}})
	require.Len(t, driver.Platforms, 2)
	assert.Equal(t, "last", driver.Platforms[1].Name)
	assert.Equal(t, []string{"platform 1 has only one of the two tags of cl_khr_icd 2.0"}, driver.Rejected)
}

func TestPlatformsOfOneTableShareAVendorOfTheHighestVersion(t *testing.T) {
	driver, _ := handshake(t, harness.Driver{Name: "a", Version: "1.1", Siblings: []harness.Driver{
		{Name: "b", Version: "2.0", SameTable: true}, {Name: "c", Version: "1.2", SameTable: true}, {Name: "apart", Version: "1.0"},
	}})
	vendors := driver.Vendors()
	require.Len(t, vendors, 2)
	assert.Equal(t, driver.Platforms[:3], vendors[0].Platforms)
	assert.Equal(t, []cl.Version{cl.Version20, cl.Version10}, []cl.Version{vendors[0].Version, vendors[1].Version})
}

func TestAnICD2PlatformIsAskedForItsFunctionsAndGivenItsTable(t *testing.T) {
	platform := firstPlatform(t, harness.Driver{Name: "new", ICD: harness.ICD2Bare, Slots: map[string]harness.Slot{"clFlush": harness.Null}})
	vendor := platform.Vendor
	assert.True(t, vendor.IsManaged())
	assert.Equal(t, native.AddressOf(vendor.DispatchData), *native.At[uintptr](platform.ID + native.WordSize))
	assert.Equal(t, functionsOf(vendor, 0), *vendor.DispatchData)
	assert.Equal(t, []cl.Slot{cl.Flush}, slotsWith(vendor, icd.Null))
}

func TestAnICD2PlatformThatIsLeftOutKeepsOneTable(t *testing.T) {
	fake := inprocess.Load(t, harness.Driver{Name: "new", ICD: harness.ICD2, Suffix: harness.None, Extensions: harness.None})
	assert.Equal(t, skip.NoPlatforms, refusal(t, fake.Library).Reason)
	platform := uintptr(fake.Calls().Of(cl.GetPlatformInfo)[0][0])
	dispatchData := *native.At[uintptr](platform + native.WordSize)
	assert.Equal(t, skip.NoPlatforms, refusal(t, fake.Library).Reason)
	assert.Equal(t, dispatchData, *native.At[uintptr](platform + native.WordSize))
}
