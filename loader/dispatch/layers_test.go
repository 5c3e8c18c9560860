//go:build linux

package dispatch_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/loader/builtin"
	"clmux/loader/dispatch"
	"clmux/registry/settings"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// used returns a library that has dispatched one call to its only driver.
func used(t *testing.T, given variables) *library {
	l := loaded(t, given, plain)
	assert.Empty(t, l.router.modes)
	assert.True(t, l.forwards(newCall(t, cl.Flush)))
	return l
}

func TestEntryPointsTakeShortcutsOnlyWithNoLayerCallLogOrTrace(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	for topics, want := range map[string]dispatch.ShortcutMode{"drivers": dispatch.FromEntryPoints, "errors": dispatch.FromRoutes, "calls": dispatch.FromRoutes} {
		router := used(t, variables{"CLMUX_DEBUG": topics, "CLMUX_LOG": log}).router
		assert.Equal(t, []dispatch.ShortcutMode{want}, router.modes, topics)
		assert.Equal(t, want == dispatch.FromRoutes, router.outermost[cl.Flush] == outerStub, topics)
	}
	assert.Equal(t, []dispatch.ShortcutMode{dispatch.FromRoutes}, used(t, variables{"CLMUX_TRACE": t.TempDir()}).router.modes)
}

func TestALayerLeavesTheChainWhenItEnds(t *testing.T) {
	layer := harness.Local().Layer(t, harness.NewBare(t).Path("liblayer.so"),
		harness.Layer{Name: "layer", Generation: harness.InitWithProperties, Deinit: true, Quiet: true, Log: true})
	l := used(t, variables{"OPENCL_LAYERS": layer.Path})
	assert.Equal(t, []dispatch.ShortcutMode{dispatch.FromRoutes}, l.router.modes)
	assert.NotEqual(t, route, l.router.outermost[cl.Flush])
	l.EndLayers()
	assert.Empty(t, l.router.modes)
	assert.Same(t, l.router.stubs.Routes, l.router.outermost)
	assert.Equal(t, []string{harness.AtLoad, "clInitLayerWithProperties", "clDeinitLayer"}, layer.Calls())
}

// taking is a built-in layer that is always on. The fake stubs cannot call it.
func taking(slots ...cl.Slot) builtin.Layer {
	return builtin.Layer{
		IsOn: func(settings.Settings) bool { return true },
		Start: func(builtin.Host) builtin.Handlers {
			return builtin.Handlers{Takes: func(slot cl.Slot) bool { return slices.Contains(slots, slot) }, Handle: func(*builtin.Call) {}}
		},
	}
}

func TestUsersLayersStandBetweenTheOuterAndInnerBuiltInLayers(t *testing.T) {
	user := inprocess.Layer(t, harness.Layer{Name: "user", Generation: harness.InitWithProperties, Deinit: true, Only: []string{"clFlush", "clFinish"}})
	l := newLibrary(t, variables{"OPENCL_LAYERS": user.Library}, inprocess.Driver(t, plain))
	l.BuiltIns = &builtin.List{builtin.Outer: {taking(cl.Flush)}, builtin.Inner: {taking(cl.Flush, cl.Finish, cl.RetainEvent)}}
	l.Load(l.process)
	table := l.router.outermost
	assert.Equal(t, []uintptr{outerStub, innerStub, route}, []uintptr{table[cl.Flush], table[cl.RetainEvent], table[cl.ReleaseEvent]})
	assert.Greater(t, table[cl.Finish], innerStub, "the function of the user's layer")

	l.EndLayers()
	table = l.router.outermost
	assert.Equal(t, []uintptr{outerStub, innerStub, route}, []uintptr{table[cl.Flush], table[cl.Finish], table[cl.ReleaseEvent]}, "the built-in layers remain")
}
