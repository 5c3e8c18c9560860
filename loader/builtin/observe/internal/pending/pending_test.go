package pending

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func drain(batch Batch) (events []uintptr) {
	batch.Drain(func(*Command) bool { return true }, func(event uintptr) { events = append(events, event) })
	return events
}

func add(l *List, command Command, awaited ...uintptr) (evicted []uintptr) {
	command.IsShared = true
	serial, old := l.Reserve()
	if evicted = drain(old); !l.Add(serial, &command, awaited) {
		evicted = append(evicted, command.Event)
	}
	return evicted
}

// model knows each command's predecessors by the rules of the specification. A command's event is its index plus 1.
type model struct {
	commands     []Command
	predecessors [][]uintptr
	isListed     map[uintptr]bool
}

func (m *model) add(command Command, awaited []uintptr) {
	for _, other := range m.commands {
		if other.Queue == command.Queue && (command.Order&AfterEarlier != 0 || other.Order&BeforeLater != 0) {
			awaited = append(awaited, other.Event)
		}
	}
	m.commands, m.predecessors, m.isListed[command.Event] = append(m.commands, command), append(m.predecessors, awaited), true
}

func (m *model) end(event uintptr, into map[uintptr]bool) {
	if m.isListed[event] {
		delete(m.isListed, event)
		into[event] = true
		for _, other := range m.predecessors[event-1] {
			m.end(other, into)
		}
	}
}

// With short wait lists, the list finds exactly the commands that must have ended. The serial numbers wrap around on the way.
func TestAWaitTakesTheCommandsThatMustHaveEnded(t *testing.T) {
	for seed := range uint64(40) {
		random, l, m := rand.New(rand.NewPCG(seed, 0)), new(List), model{isListed: map[uintptr]bool{}}
		l.latest.Store(math.MaxUint32 - 100)
		l.settled.Store(math.MaxUint32 - 100)
		for range 300 {
			number := random.IntN(4)
			queue, ended := Queue{Handle: uintptr(number), Lane: uint8(number % 3)}, map[uintptr]bool{}
			var batch Batch
			switch action := random.IntN(12); {
			case action > 1 || len(m.commands) == 0:
				if l.Latest() == math.MaxUint32 {
					l.Reserve() // Add refuses serial number 0.
				}
				command := Command{Event: uintptr(len(m.commands) + 1), Queue: queue, Earlier: l.Latest(), Order: AfterEarlier}
				if number > 1 {
					command.Order = []Order{0, 0, 0, AfterEarlier, BeforeLater, AfterEarlier | BeforeLater}[random.IntN(6)]
				}
				var awaited []uintptr
				for range min(random.IntN(4), len(m.commands)) {
					awaited = append(awaited, uintptr(len(m.commands)-random.IntN(min(len(m.commands), 8))))
				}
				require.Empty(t, add(l, command, awaited...))
				m.add(command, awaited)
				continue
			case action == 0:
				event := uintptr(1 + random.IntN(len(m.commands)))
				m.end(event, ended)
				batch = l.Take(l.Find(event))
				batch.AddPredecessors()
			default:
				for _, command := range m.commands {
					if command.Queue == queue {
						m.end(command.Event, ended)
					}
				}
				batch = l.TakeQueue(queue, l.Latest())
				batch.AddAwaited()
			}
			require.ElementsMatch(t, slices.Collect(maps.Keys(ended)), drain(batch), "seed %d", seed)
		}
		require.Len(t, drain(l.TakeOlder(0, 1)), len(m.isListed))
	}
}

func TestACommandThatOverlappedAnotherIsNotItsPredecessor(t *testing.T) {
	l := new(List)
	add(l, Command{Event: 1, Order: AfterEarlier})
	add(l, Command{Event: 2, Order: AfterEarlier, Earlier: 1})
	add(l, Command{Event: 3, Order: AfterEarlier, Earlier: 1})
	batch := l.Take(l.Find(3))
	batch.AddPredecessors()
	assert.Equal(t, []uintptr{1, 3}, drain(batch))
	assert.False(t, l.IsEmpty())
	drain(l.Take(2))
	assert.True(t, l.IsEmpty())
}

func TestAnEventIsLeftUntilAllItsCallbacksHaveReturned(t *testing.T) {
	l := new(List)
	add(l, Command{Event: 1, Order: AfterEarlier})
	add(l, Command{Event: 2, Order: AfterEarlier, Earlier: 1})
	l.CountCallback(2, 2)
	for _, want := range [][]uintptr{{1}, nil, {2}} {
		l.Notice(2)
		assert.Equal(t, want, drain(l.TakeNoticed(true)))
		l.CountCallback(2, -1)
	}
}

func TestANoticeDoesNotPassToTheNextCommandInItsPlace(t *testing.T) {
	l := new(List)
	add(l, Command{Event: 1})
	l.Notice(1)
	var evicted []uintptr
	for event := range uintptr(capacity) {
		evicted = append(evicted, add(l, Command{Event: 2 + event})...)
	}
	assert.Equal(t, []uintptr{1}, evicted)
	l.Notice(1)
	assert.Empty(t, drain(l.TakeNoticed(true)))
}

func TestAnEmptyListReturnsToTheStartOfTheRing(t *testing.T) {
	l := new(List)
	for event := range uintptr(1000) {
		add(l, Command{Event: 1 + event})
	}
	assert.Len(t, drain(l.TakeQueue(Queue{}, 999)), 999)
	assert.EqualValues(t, 1000, l.Latest())
	assert.Equal(t, []uintptr{1000}, drain(l.TakeQueue(Queue{}, l.Latest())))
	assert.True(t, l.IsEmpty())
	add(l, Command{Event: 1})
	assert.EqualValues(t, capacity+1, l.Find(1))
	assert.Equal(t, []uintptr{1}, drain(l.TakeQueue(Queue{}, l.Latest())))
}

func TestACommandThatTheRingHasPassedIsNotKept(t *testing.T) {
	l := new(List)
	add(l, Command{Event: 1})
	held := l.TakeOlder(0, 1)
	late, _ := l.Reserve()
	for range capacity {
		l.Reserve()
	}
	assert.False(t, l.Add(late, &Command{Event: 2, IsShared: true}))
	assert.Zero(t, l.Find(2))
	var released []uintptr
	held.Drain(func(*Command) bool { return false }, func(event uintptr) { released = append(released, event) })
	assert.Equal(t, []uintptr{1}, released)
}

func TestThreadsReleaseEachEventOnce(t *testing.T) {
	const threads, commands = 4, capacity / 2
	l, releases := new(List), make([]atomic.Int32, 1+threads*commands)
	count := func(events []uintptr) {
		for _, event := range events {
			releases[event].Add(1)
		}
	}
	var group sync.WaitGroup
	for thread := range uintptr(threads) {
		group.Go(func() {
			queue := Queue{Handle: thread % 2}
			for i := range uintptr(commands) {
				event := 1 + thread*commands + i
				if count(add(l, Command{Event: event, Queue: queue, Earlier: l.Latest(), Order: AfterEarlier}, (event+commands)%(threads*commands))); i%50 == 0 {
					batch := l.Take(l.Find(event))
					batch.AddPredecessors()
					count(drain(batch))
				}
			}
		})
	}
	group.Wait()
	count(drain(l.TakeOlder(0, 1)))
	for event := 1; event < len(releases); event++ {
		require.EqualValues(t, 1, releases[event].Load(), event)
	}
}
