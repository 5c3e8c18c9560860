//go:build linux

package real_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestCorrectProgramsHaveNoRaces(t *testing.T) {
	harness.Slow(t)
	for name, run := range map[string]func(setup){
		"pyopencl": func(s setup) { s.traced(python, s.pyopencl("fork", harness.PoCL)...) },
		"ffmpeg": func(s setup) {
			s.traced("ffmpeg", ffmpegArguments(transposeOnDevice, "-init_hw_device", "opencl=cl", "-filter_hw_device", "cl")...)
		},
		"CLBlast": func(s setup) {
			harness.NeedFile(s.t, "/usr/include/clblast_c.h")
			s.traced(harness.Program(s.t, "testdata/clblast.c", "-lclblast"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := with(t, harness.PoCL)
			run(s)
			var report map[string]any
			require.NoError(t, json.Unmarshal([]byte(s.Run(harness.Built(t, "clmux"), "report", "--json", "traces").Stdout), &report))
			for _, list := range []string{"races", "mappings", "possible_races"} {
				assert.Equal(t, []any{}, report[list], list)
			}
		})
	}
}
