//go:build linux

package host

import (
	"testing"

	"clmux/tests/harness"
)

func TestFramePointersSurviveSignals(t *testing.T) {
	h := withOldDriver(t)
	// Otherwise qemu delivers signals only at branches. qemu 8.1 renamed the first variable to the second.
	h.Env["QEMU_SINGLESTEP"], h.Env["QEMU_ONE_INSN_PER_TB"] = "1", "1"
	h.run(harness.Program(t, "-fno-omit-frame-pointer", "testdata/frame_pointers.c"), "a_profiler_finds_the_hosts_frame").Silent()
}
