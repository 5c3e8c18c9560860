//go:build linux

package stress_test

import (
	"testing"
	"time"

	"clmux/tests/harness"
)

func TestHundredMillionCalls(t *testing.T) {
	harness.Slow(t)
	s := withEchoes(t)
	s.Timeout = 15 * time.Minute
	storm(t, s, 100_000_000, 16*threads)
}

func TestQuarterMillionShortLivedThreads(t *testing.T) {
	harness.Slow(t)
	churn(t, 250_000)
}
