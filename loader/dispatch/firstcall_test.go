//go:build linux

package dispatch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/inprocess"
)

func TestTheFirstCallLoadsOnceAndAgainAfterAPanic(t *testing.T) {
	l := newLibrary(t, nil, inprocess.Driver(t, plain))
	load, attempts := l.threads.load, 0
	l.threads.load = func() bool {
		attempts++
		return attempts > 1 && load()
	}
	assert.False(t, l.LoadOrWait(0, true))
	assert.False(t, l.IsLoaded())
	assert.True(t, l.LoadOrWait(0, true))
	assert.True(t, l.LoadOrWait(0, true))
	assert.True(t, l.IsLoaded())
	assert.Equal(t, 2, attempts)
}

func TestOnlyACallThatNeedsPlatformsLooksForThemAgain(t *testing.T) {
	l := newLibrary(t, nil)
	assert.True(t, l.LoadOrWait(0, false))
	assert.True(t, l.HasAttempted())
	l.variables["OCL_ICD_FILENAMES"] = inprocess.Driver(t, plain).Library
	assert.True(t, l.LoadOrWait(0, false))
	assert.False(t, l.IsLoaded())
	assert.True(t, l.LoadOrWait(0, true))
	assert.True(t, l.IsLoaded())
}

func TestHowLongACallWaitsForAFirstCallThatTakesAMinute(t *testing.T) {
	for name, c := range map[string]struct {
		caller fakeThreads
		waits  time.Duration
		loaded bool
	}{
		"another thread":                {fakeThreads{current: 2, process: 1}, time.Minute, true},
		"another, loading is busy":      {fakeThreads{current: 2, process: 1, isBusy: true}, time.Minute, true},
		"the loading thread":            {fakeThreads{current: 1, process: 1}, 0, false},
		"a forked child":                {fakeThreads{current: 2, process: 2}, 0, true},
		"under the loader lock":         {fakeThreads{current: 2, process: 1, holdsLock: true}, time.Second, false},
		"the driver's, loading is idle": {fakeThreads{current: 2, process: 1, callerIsDriver: true}, time.Second, false},
		"the driver's, loading is busy": {fakeThreads{current: 2, process: 1, callerIsDriver: true, isBusy: true}, 10 * time.Second, false},
		"the loading thread has exited": {fakeThreads{current: 2, process: 1, hasExited: true}, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			fake := inprocess.Load(t, plain)
			l := newLibrary(t, nil, fake.Entry)
			load, isInside := l.threads.load, false
			// The second call is made from inside the driver, in the first.
			fake.On(cl.GetExtensionFunctionAddress, func(call *inprocess.Call) {
				if call.Value = 0; isInside {
					return
				}
				isInside, *l.threads = true, c.caller
				l.threads.loading, l.threads.load = 1, load
				l.threads.afterSleep = func() {
					if l.threads.now == time.Minute {
						load()
					}
				}
				assert.True(t, l.LoadOrWait(0, true))
				assert.Equal(t, c.waits, l.threads.now)
				assert.Equal(t, c.loaded, l.IsLoaded())
			})
			assert.True(t, l.LoadOrWait(0, true))
			assert.True(t, isInside)
		})
	}
}
