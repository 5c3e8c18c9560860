//go:build linux

package real_test

import (
	"crypto/md5"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// On any loader, Clover's compiler aborts on hashcat's kernels, and Oclgrind has too little memory for it.
func TestHashcat(t *testing.T) {
	harness.Slow(t)
	const word = "abc7"
	hash := fmt.Sprintf("%x", md5.Sum([]byte(word)))
	for name, drivers := range map[string][]harness.RealDriver{
		"PoCL": {harness.PoCL}, "rusticl": {harness.Rusticl}, "together": {harness.PoCL, harness.Rusticl},
	} {
		t.Run(name, func(t *testing.T) {
			s := with(t, drivers...)
			// It ignores HOME, and will not start while the folder of its sessions shows another instance.
			s.Env["XDG_DATA_HOME"], s.Env["XDG_CACHE_HOME"] = s.Mkdir("data"), s.Mkdir("cache")
			args := []string{"--force", "--quiet", "--potfile-disable", "--restore-disable", "--logfile-disable",
				"--hwmon-disable", "--backend-ignore-cuda", "--backend-ignore-hip", "--opencl-device-types=1",
				"--optimized-kernel-enable", "--kernel-accel=1", "--kernel-loops=1", "--kernel-threads=1",
				"--hash-type=0", "--attack-mode=3", hash, "abc?d"}
			assert.Equal(t, []string{word}, s.same("hashcat", args...).Lines(hash+":"))
			if name == "PoCL" {
				// It flushes its last write, and releases the queue without waiting.
				report := s.traced("hashcat", args...)
				assert.Equal(t, map[string]int{"queue_released": 1}, report.Processes[0].UntimedReasons)
				assert.Positive(t, report.Kernels[0].Total)
			}
		})
	}
}
