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

func TestEntryPointsTakeShortcutsOnlyWithNoLayerCallLogOrTrace(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	for topics, want := range map[string]dispatch.Reach{"drivers": dispatch.FromEntryPoints, "errors": dispatch.FromRoutes, "calls": dispatch.FromRoutes} {
		router := loaded(t, variables{"CLMUX_DEBUG": topics, "CLMUX_LOG": log}, plain).router
		assert.Equal(t, []dispatch.Reach{want}, router.reach, topics)
		assert.Equal(t, want == dispatch.FromRoutes, router.outermost == router.observed, topics)
	}
	assert.Equal(t, []dispatch.Reach{dispatch.FromRoutes}, loaded(t, variables{"CLMUX_TRACE": t.TempDir()}, plain).router.reach)
}

func TestALayerLeavesTheChainWhenItEnds(t *testing.T) {
	layer := harness.Local().Layer(t, harness.NewBare(t).Path("liblayer.so"),
		harness.Layer{Name: "layer", Generation: harness.InitWithProperties, Deinit: true, Quiet: true, Log: true})
	l := loaded(t, variables{"OPENCL_LAYERS": layer.Path}, plain)
	assert.Equal(t, []dispatch.Reach{dispatch.FromRoutes}, l.router.reach)
	assert.NotEqual(t, route, l.router.outermost[cl.Flush])
	l.EndLayers()
	assert.Empty(t, l.router.reach)
	assert.Same(t, l.router.stubs.Routes, l.router.outermost)
	assert.Equal(t, []string{harness.AtLoad, "clInitLayerWithProperties", "clDeinitLayer"}, layer.Calls())
}
