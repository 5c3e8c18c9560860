//go:build linux

package dispatch_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func TestTheCacheIsOnOnlyWithNoLayerCallLogOrTrace(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	for topics, wantsLog := range map[string]bool{"drivers": false, "errors": true, "calls": true} {
		router := loaded(t, variables{"CLMUX_DEBUG": topics, "CLMUX_LOG": log}).router
		assert.Equal(t, !wantsLog, router.cacheIsOn, topics)
		assert.Equal(t, wantsLog, router.outermost == router.observed, topics)
	}
	assert.False(t, loaded(t, variables{"CLMUX_TRACE": t.TempDir()}).router.cacheIsOn)
}

func TestALayerLeavesTheChainWhenItEnds(t *testing.T) {
	layer := harness.Local().Layer(t, harness.NewBare(t).Path("liblayer.so"),
		harness.Layer{Name: "layer", Generation: harness.InitWithProperties, Deinit: true, Quiet: true, Log: true})
	l := loaded(t, variables{"OPENCL_LAYERS": layer.Path})
	assert.False(t, l.router.cacheIsOn)
	assert.NotEqual(t, route, l.router.outermost[cl.Flush])
	assert.False(t, l.router.checksHandles)
	l.EndLayers()
	assert.True(t, l.router.checksHandles)
	assert.Same(t, l.router.stubs.Routes, l.router.outermost)
	assert.Equal(t, []string{harness.AtLoad, "clInitLayerWithProperties", "clDeinitLayer"}, layer.Calls())
}
