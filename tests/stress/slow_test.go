//go:build linux && slow

package stress_test

import (
	"testing"
	"time"
)

func TestSlowHundredMillionCalls(t *testing.T) {
	s := withEchoes(t)
	s.Timeout = 15 * time.Minute
	storm(t, s, 100_000_000, 16*threads)
}

func TestSlowQuarterMillionShortLivedThreads(t *testing.T) { churn(t, 250_000) }
