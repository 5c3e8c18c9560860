//go:build linux

package dispatch_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/loader/dispatch"
	"clmux/tests/harness"
)

// used returns a library whose one driver has taken a call.
func used(t *testing.T, given variables) *library {
	l := loaded(t, given, plain)
	assert.Empty(t, l.router.reach)
	assert.True(t, l.forwards(newCall(t, cl.Flush)))
	return l
}

func TestEntryPointsTakeShortcutsOnlyWithNoLayerCallLogOrTrace(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	for topics, want := range map[string]dispatch.Reach{"drivers": dispatch.FromEntryPoints, "errors": dispatch.FromRoutes, "calls": dispatch.FromRoutes} {
		router := used(t, variables{"CLMUX_DEBUG": topics, "CLMUX_LOG": log}).router
		assert.Equal(t, []dispatch.Reach{want}, router.reach, topics)
		assert.Equal(t, want == dispatch.FromRoutes, router.outermost == router.observed, topics)
	}
	assert.Equal(t, []dispatch.Reach{dispatch.FromRoutes}, used(t, variables{"CLMUX_TRACE": t.TempDir()}).router.reach)
}

func TestALayerLeavesTheChainWhenItEnds(t *testing.T) {
	layer := harness.Local().Layer(t, harness.NewBare(t).Path("liblayer.so"),
		harness.Layer{Name: "layer", Generation: harness.InitWithProperties, Deinit: true, Quiet: true, Log: true})
	l := used(t, variables{"OPENCL_LAYERS": layer.Path})
	assert.Equal(t, []dispatch.Reach{dispatch.FromRoutes}, l.router.reach)
	assert.NotEqual(t, route, l.router.outermost[cl.Flush])
	l.EndLayers()
	assert.Empty(t, l.router.reach)
	assert.Same(t, l.router.stubs.Routes, l.router.outermost)
	assert.Equal(t, []string{harness.AtLoad, "clInitLayerWithProperties", "clDeinitLayer"}, layer.Calls())
}
