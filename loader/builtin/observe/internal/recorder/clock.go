package recorder

import (
	"math"
	"sync/atomic"
	"time"

	"clmux/internal/tracefile"
)

// Clock counts ticks that all threads agree on.
type Clock struct {
	ticks     func() uint64
	now       func() time.Duration
	hasCycles bool
}

// NewClock counts the processor's cycles if the kernel trusts them, since that takes a third of the time. Otherwise it asks now.
func NewClock(now func() time.Duration) *Clock {
	if kernelCountsCycles() {
		return &Clock{cycles, now, true}
	}
	return &Clock{func() uint64 { return uint64(now()) }, now, false}
}

// Ticks reads the clock.
func (c *Clock) Ticks() uint64 { return c.ticks() }

// read returns one moment on both clocks. Of a few tries it takes the quickest, which was least likely interrupted.
func (c *Clock) read() (ticks uint64, now time.Duration) {
	quickest := uint64(math.MaxUint64)
	for range 3 {
		before, between := c.Ticks(), c.now()
		if took := c.Ticks() - before; took < quickest {
			quickest, ticks, now = took, before+took/2, between
		}
	}
	return ticks, now
}

// calibration measures a tick again whenever the recording has doubled in length, since it may end at any time.
type calibration struct {
	clock       *Clock
	ticks, time uint64
	began       time.Duration
	due         atomic.Uint64
}

func (c *calibration) start(clock *Clock) {
	c.clock = clock
	c.ticks, c.began = clock.read()
	c.time = uint64(time.Now().UnixNano())
}

func (c *calibration) refine(header *tracefile.Header) {
	length, due := 1.0, uint64(math.MaxUint64)
	if c.clock.hasCycles {
		ticks, now := c.clock.read()
		length, due = float64(now-c.began)/float64(ticks-c.ticks), ticks+(ticks-c.ticks)
	}
	header.TickLength.Store(math.Float64bits(length))
	c.due.Store(due)
}
