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

// NewClock uses the processor's time-stamp counter if that is the kernel's clock source, since reading it takes a third of the time. Otherwise it uses now.
func NewClock(now func() time.Duration) *Clock {
	if kernelCountsCycles() {
		return &Clock{cycles, now, true}
	}
	return &Clock{func() uint64 { return uint64(now()) }, now, false}
}

// Ticks reads the clock.
func (c *Clock) Ticks() uint64 { return c.ticks() }

// read returns the same moment in ticks and on the monotonic clock. It uses the quickest of three tries, which is the least likely to have been interrupted.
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

// calibration measures the length of a tick. It does so again each time that the recording has doubled in duration, since the process may die at any time.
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
