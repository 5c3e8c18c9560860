package races

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"clmux/cmd/clmux/internal/traces/ordering"
)

// program enqueues commands that the host never waits for. A command's event is its serial number.
type program struct {
	*Detector
	memory Memory
}

func (p *program) enqueue(q *ordering.Queue, kind ordering.Kind, region Region, writes bool, waitList ...uint64) (event uint64) {
	event = uint64(p.Latest() + 1)
	now := time.Duration(event)
	p.Begin(p.Enqueue(q, kind, now, waitList, event), Site{}, now, now)
	p.Use(&Access{Memory: &p.memory, Region: region, Writes: writes})
	return event
}

func TestWideAndLongProgramsAreCheckedWhole(t *testing.T) {
	const count = 5000
	all := Range(0, count)
	for name, run := range map[string]func(p *program, unordered *ordering.Queue){
		"independent parts between barriers": func(p *program, q *ordering.Queue) {
			for range 3 {
				for i := range uint64(count) {
					p.enqueue(q, 0, Range(i, 1), true)
				}
				p.enqueue(q, ordering.AfterEarlier|ordering.BeforeLater, all, false)
			}
		},
		"small writes and whole reads in one queue": func(p *program, _ *ordering.Queue) {
			var q ordering.Queue
			for i := range uint64(count) {
				p.enqueue(&q, 0, Range(i, 1), true)
				p.enqueue(&q, 0, all, false)
			}
		},
		"a new queue for each command": func(p *program, q *ordering.Queue) {
			event := p.enqueue(q, 0, all, true)
			for i := range uint64(count) {
				event = p.enqueue(new(ordering.Queue), 0, Range(i, 1), true, event)
			}
		},
		"a series with a read after each step": func(p *program, q *ordering.Queue) {
			event := p.enqueue(q, 0, all, true)
			for i := range uint64(count) {
				event = p.enqueue(q, 0, Range(i, 1), true, event)
				p.enqueue(q, 0, Range(i, 1), false, event)
			}
		},
		"many reads that fork from each write and join in the next": func(p *program, q *ordering.Queue) {
			write := p.enqueue(q, 0, all, true)
			for range 2000 {
				var reads []uint64
				for range 16 {
					reads = append(reads, p.enqueue(q, 0, all, false, write))
				}
				write = p.enqueue(q, 0, all, true, reads...)
			}
		},
		"tall columns side by side": func(p *program, q *ordering.Queue) {
			for i := range uint64(500) {
				p.enqueue(q, 0, Box(i, [3]uint64{1, 1 << 20, 1}, count, 0), true)
			}
		},
	} {
		p := &program{Detector: New()}
		run(p, &ordering.Queue{IsOutOfOrder: true})
		findings, isComplete := p.Findings()
		assert.Empty(t, findings, name)
		assert.True(t, isComplete, name)

		p.enqueue(new(ordering.Queue), 0, Range(0, 1), false)
		findings, _ = p.Findings()
		assert.Len(t, findings, 1, name)
	}
}

func TestAnAccessThatAwaitsAUserEventHidesNoEarlierOne(t *testing.T) {
	for _, between := range []Region{{}, Range(8, 8)} {
		const userEvent = 1000
		p, q := &program{Detector: New()}, new(ordering.Queue)
		p.AddUserEvent(userEvent)
		p.enqueue(q, 0, Range(0, 8), true)
		p.enqueue(q, 0, between, true)
		p.enqueue(q, 0, Range(0, 8), true, userEvent)
		p.Ended(p.CommandOf(p.enqueue(new(ordering.Queue), 0, Range(0, 8), false)), 100)
		p.SetUserEvent(userEvent, 101, false)
		findings, _ := p.Findings()
		assert.Len(t, findings, 1)
	}
}

func TestTooManyComparisonsAreGivenUpAndOwnedUpTo(t *testing.T) {
	p, q := &program{Detector: New()}, &ordering.Queue{IsOutOfOrder: true}
	p.work.steps = 0
	for range 1000 {
		p.enqueue(q, 0, Range(0, 1), true)
	}
	findings, isComplete := p.Findings()
	assert.EqualValues(t, 999, findings[0].Count)
	assert.False(t, isComplete)
}

func TestOldAccessesAreDropped(t *testing.T) {
	p := &program{Detector: New()}
	var q ordering.Queue
	for i := range uint64(maxAccesses + 10) {
		p.enqueue(&q, 0, Range(i, 1), true)
	}
	assert.LessOrEqual(t, p.accessCount, maxAccesses*2/3)
	p.enqueue(new(ordering.Queue), 0, Range(maxAccesses-1000, 1), false)
	findings, _ := p.Findings()
	assert.Len(t, findings, 1)
}
