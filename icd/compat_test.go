package icd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// is compiles only if the value has type T.
func is[T any](T) {}

// The released functions, methods and fields. This stops compiling if one goes or changes its type.
var _ = func(d *icd.Driver, o icd.Options, p *icd.Platform, q icd.Quirk, v *icd.Vendor) {
	is[func(dynlib.Library, icd.Options) (*icd.Driver, error)](icd.Handshake)
	is[func(uintptr, []*icd.Driver) *icd.Vendor](icd.VetAnother)
	is[[]icd.Quirk](icd.Quirks)

	is[func(string) uintptr](d.Extension)
	is[func() []*icd.Vendor](d.Vendors)
	is[func(uintptr, uint64) uint64](p.DeviceNumber)
	is[func(uintptr, uint64) string](p.DeviceText)
	is[func(uint64) []uintptr](p.Devices)
	is[func() bool](p.IsKnownCPURuntime)
	is[func(uint64) (string, cl.Status)](p.Text)
	is[func(cl.Slot, ...uint64) cl.Status](v.Call)
	is[func(cl.Slot) uintptr](v.Equivalent)
	is[func(cl.Slot) bool](v.Has)
	is[func(cl.Slot, ...uint64) uintptr](v.Invoke)
	is[func(cl.Slot) bool](v.IsScreened)
	is[func(cl.Slot, ...uint64) (string, cl.Status)](v.Text)
	is[func(cl.Slot, func([]byte), ...uint64) cl.Status](v.WithInfo)

	is[[]string]([]string{d.Path, p.Name, p.Suffix, p.VersionText, q.Platform, q.Marker})
	is[[]bool]([]bool{o.AssumeICDExtension, q.RacyDeviceStart, v.Managed, v.RacyDeviceStart})
	is[[]uintptr]([]uintptr{d.Lookup, p.ID, v.Key})
	is[[]cl.Version]([]cl.Version{p.Version, q.Since, q.FixedIn, v.Version})
	is[[][]cl.Slot]([][]cl.Slot{q.Fatal, q.Stubs, q.Screened})
	is[[][]*icd.Platform]([][]*icd.Platform{d.Platforms, v.Platforms})
	is[dynlib.Library](d.Library)
	is[native.Convention](d.Convention)
	is[[]string](d.Rejected)
	is[*icd.Vendor](p.Vendor)
	is[*icd.Driver](v.Driver)
	is[cl.Table](v.Functions)
	is[[cl.SlotCount]icd.Verdict](v.Verdicts)
	is[*cl.Table](v.Dispatch)
}

func TestTheReleasedConstantsKeepTheirValues(t *testing.T) {
	assert.Equal(t, []icd.Verdict{0, 1, 2, 3, 4}, []icd.Verdict{icd.Null, icd.PastEnd, icd.Fatal, icd.Present, icd.Redirected})
}
