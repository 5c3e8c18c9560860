//go:build linux

package loader_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// baseTable stands for the loader's own. Nothing calls it, so its words are only numbers.
func baseTable(t *testing.T) *cl.Table {
	var table cl.Table
	for slot := range table {
		table[slot] = uintptr(1 + slot)
	}
	return native.At[cl.Table](uintptr(inprocess.Copy(t, table)))
}

func changedSlots(below, above *cl.Table) (slots []cl.Slot) {
	for slot := range cl.Slot(cl.SlotCount) {
		if below[slot] != above[slot] {
			slots = append(slots, slot)
		}
	}
	return slots
}

func TestEachLayerReplacesOnlyItsOwnSlotsOfTheTableBeneath(t *testing.T) {
	l, _ := newLoader(t, nil)
	base := baseTable(t)
	layers := l.LoadLayers([]registry.Entry{
		inprocess.Layer(t, harness.Layer{Name: "inner", Only: []string{"clFlush", "clFinish"}}),
		inprocess.Layer(t, harness.Layer{Name: "failing", InitStatus: int(cl.InvalidValue)}),
		inprocess.Layer(t, harness.Layer{Name: "outer", Only: []string{"clFinish"}}),
		inprocess.Layer(t, harness.Layer{Name: "short", Length: 2}),
	}, base)
	assert.Equal(t, baseTable(t), base)
	assert.Equal(t, []cl.Slot{cl.Flush, cl.Finish}, changedSlots(base, layers[0].Table))
	assert.Nil(t, layers[1].Table)
	assert.Equal(t, []cl.Slot{cl.Finish}, changedSlots(layers[0].Table, layers[2].Table))
	assert.Equal(t, []cl.Slot{cl.GetPlatformIDs, cl.GetPlatformInfo}, changedSlots(layers[2].Table, layers[3].Table))
}

func TestABadLayerIsSkippedWithItsReason(t *testing.T) {
	good, off := inprocess.Layer(t, harness.Layer{Name: "good"}), inprocess.Layer(t, harness.Layer{Name: "off"})
	off.Skip = skip.Because(skip.Masked, "by the test")
	l, _ := newLoader(t, nil)
	for _, c := range []struct {
		entry  registry.Entry
		reason skip.Reason
		detail string
	}{
		{good, skip.Duplicate, "is the library of good.lay"},
		{off, skip.Masked, "by the test"},
		{inprocess.Driver(t, harness.Driver{Name: "driver"}), skip.NotLayer, "does not export clGetLayerInfo"},
		{inprocess.Layer(t, harness.Layer{Name: "future", APIVersion: 200}), skip.NotLayer, "has API version 200, not 100"},
		{inprocess.Layer(t, harness.Layer{Name: "failing", InitStatus: int(cl.InvalidValue)}), skip.InitFailed, "gave CL_INVALID_VALUE"},
	} {
		layers := l.LoadLayers([]registry.Entry{good, c.entry}, baseTable(t))
		assert.NotNil(t, layers[0].Table)
		assert.Nil(t, layers[1].Table)
		require.Equal(t, c.reason, reasonOf(layers[1].Entry))
		assert.Contains(t, layers[1].Entry.Skip.Detail, c.detail)
	}
}

func TestWhichInitAndDeinitALayerGets(t *testing.T) {
	const older, newer = "clInitLayer", "clInitLayerWithProperties"
	for _, c := range []struct {
		generation   harness.Generation
		legacy, init string
		deinit       bool
	}{
		{harness.InitOnly, "", older, false},
		{harness.InitWithProperties, "", newer, true},
		{harness.BothInits, "", newer, true},
		{harness.BothInits, "1", older, false},
		{harness.InitWithProperties, "1", newer, false},
	} {
		fake := harness.Local().Layer(t, harness.NewBare(t).Path("liblayer.so"), harness.Layer{Name: "layer", Generation: c.generation, Deinit: true, Quiet: true, Log: true})
		l, _ := newLoader(t, variables{"OCL_ICD_FORCE_LEGACY_TERMINATION": c.legacy})
		layer := l.LoadLayers([]registry.Entry{{Library: fake.Path}}, baseTable(t))[0]
		assert.Equal(t, []string{harness.AtLoad, c.init}, fake.Calls(), "%+v", c)
		assert.Equal(t, c.deinit, layer.Deinit != 0, "%+v", c)
	}
}
