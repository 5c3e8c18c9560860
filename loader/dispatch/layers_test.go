//go:build linux

package dispatch_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func TestTheCacheIsOnOnlyWithNoLayerAndNoCallLog(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	for topics, wantsLog := range map[string]bool{"drivers": false, "errors": true, "calls": true} {
		router := loaded(t, variables{"CLMUX_DEBUG": topics, "CLMUX_LOG": log}).router
		assert.Equal(t, !wantsLog, router.cacheIsOn, topics)
		assert.Equal(t, wantsLog, router.outermost == router.stubs.Logged, topics)
		assert.Equal(t, wantsLog, router.logTarget == router.stubs.Routes, topics)
		assert.Equal(t, topics == "calls", router.logsSuccesses)
	}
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

func TestACallIsLoggedWithItsArgumentsAsText(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	l := loaded(t, variables{"CLMUX_DEBUG": "calls", "CLMUX_LOG": log})
	call := newCall(t, cl.CreateKernel, 0x10, cString(t, "a\x1b[2J"))
	call.Status = cl.InvalidKernelName
	l.LogCall(call, 7)
	text, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, `clmux: clCreateKernel(program=0x10, kernel_name="a\x1b[2J", errcode_ret=0) = 0, CL_INVALID_KERNEL_NAME in 7 ns`+"\n", string(text))
}
