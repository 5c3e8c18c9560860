//go:build linux

package dispatch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFirstCallLoadsOnceAndAgainAfterAPanic(t *testing.T) {
	l := newLibrary(t, nil)
	load, attempts := l.threads.load, 0
	l.threads.load = func() bool {
		attempts++
		return attempts > 1 && load()
	}
	assert.False(t, l.LoadOrWait(0))
	assert.False(t, l.IsLoaded())
	assert.True(t, l.LoadOrWait(0))
	assert.True(t, l.LoadOrWait(0))
	assert.True(t, l.IsLoaded())
	assert.Equal(t, 2, attempts)
}

func TestHowLongACallWaitsForAFirstCallThatTakesAMinute(t *testing.T) {
	for name, c := range map[string]struct {
		caller fakeThreads
		waits  time.Duration
		loaded bool
	}{
		"another thread":              {fakeThreads{current: 2, process: 1}, time.Minute, true},
		"the loading thread":          {fakeThreads{current: 1, process: 1}, 0, false},
		"a forked child":              {fakeThreads{current: 2, process: 2}, 0, false},
		"under the loader lock":       {fakeThreads{current: 2, process: 1, holdsLock: true}, 0, false},
		"new code, loading is idle":   {fakeThreads{current: 2, process: 1, callerIsNew: true}, 1101 * time.Millisecond, false},
		"new code, loading is busy":   {fakeThreads{current: 2, process: 1, callerIsNew: true, isBusy: true}, 10101 * time.Millisecond, false},
		"after loading was abandoned": {fakeThreads{current: 2, process: 1, abandoned: true}, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLibrary(t, nil)
			load := l.threads.load
			// The second call is made from inside the first.
			l.threads.load = func() bool {
				*l.threads = c.caller
				l.threads.loading, l.threads.load = 1, load
				l.threads.afterNap = func() {
					if l.threads.now == time.Minute {
						load()
					}
				}
				require.True(t, l.LoadOrWait(0))
				assert.Equal(t, c.waits, l.threads.now)
				assert.Equal(t, c.loaded, l.IsLoaded())
				return l.IsLoaded() || load()
			}
			assert.True(t, l.LoadOrWait(0))
		})
	}
}
