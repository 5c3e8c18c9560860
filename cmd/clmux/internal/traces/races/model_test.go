package races

import (
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/traces/ordering"
)

// The model is a graph with a vertex for each command, user event and step of the host. It finds races by following
// every path and comparing every byte.
type model struct {
	random   *rand.Rand
	detector *Detector
	now      time.Duration

	edges    [][]int // to each vertex
	host     int     // the host's latest step
	commands []*modelCommand
	events   []*modelEvent
	queues   []*modelQueue
	memories [2]Memory
}

type modelQueue struct {
	ordering.Queue
	commands []*modelCommand
}

type modelCommand struct {
	vertex    int
	serial    ordering.Command
	isBarrier bool
	accesses  []modelAccess
}

type modelAccess struct {
	Access
	bytes map[uint64]bool
}

type modelEvent struct {
	vertex  int
	isUnset bool
}

func (m *model) vertex(after ...int) int {
	m.edges = append(m.edges, after)
	return len(m.edges) - 1
}

func (m *model) step(after ...int) {
	m.host = m.vertex(append(after, m.host)...)
	m.now++
}

// ancestors returns a function that says whether a path leads from one vertex to another.
func (m *model) ancestors() func(from, to int) bool {
	sets := make([]*big.Int, len(m.edges))
	var of func(int) *big.Int
	of = func(v int) *big.Int {
		if sets[v] == nil {
			sets[v] = new(big.Int).SetBit(new(big.Int), v, 1)
			for _, previous := range m.edges[v] {
				sets[v].Or(sets[v], of(previous))
			}
		}
		return sets[v]
	}
	return func(from, to int) bool { return of(to).Bit(from) == 1 }
}

// wouldHang reports whether a vertex depends on a user event that is not set.
func (m *model) wouldHang(vertex int) bool {
	precedes := m.ancestors()
	return slices.ContainsFunc(m.events, func(e *modelEvent) bool { return e.isUnset && precedes(e.vertex, vertex) })
}

func randomRegion(random *rand.Rand) (Region, map[uint64]bool) {
	start, size := 8*random.Uint64N(6), [3]uint64{8 << random.IntN(2), 1, 1}
	if random.IntN(3) == 0 {
		start, size = random.Uint64N(40), [3]uint64{1 + random.Uint64N(4), 1 + random.Uint64N(4), 1 + random.Uint64N(3)}
	}
	rowPitch := size[0] + random.Uint64N(5)
	slicePitch := size[1]*rowPitch + random.Uint64N(2)*random.Uint64N(9)
	bytes := map[uint64]bool{}
	for i := range size[0] * size[1] * size[2] {
		bytes[start+i%size[0]+i/size[0]%size[1]*rowPitch+i/size[0]/size[1]*slicePitch] = true
	}
	return Box(start, size, rowPitch, slicePitch), bytes
}

func shareAByte(a, b map[uint64]bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(at uint64) bool { return b[at] })
}

func (m *model) enqueue() {
	q, kind := m.queues[m.random.IntN(len(m.queues))], ordering.Kind(0)
	if m.random.IntN(6) == 0 {
		kind = ordering.Kind(1 + m.random.IntN(3))
	}
	m.step()
	after, waitList := []int{m.host}, []uint64(nil)
	for range min(m.random.IntN(4), len(m.events)) {
		i := len(m.events) - 1 - m.random.IntN(min(len(m.events), 12))
		after, waitList = append(after, m.events[i].vertex), append(waitList, uint64(i+1))
	}
	for _, earlier := range q.commands {
		if !q.IsOutOfOrder || earlier.isBarrier || kind&ordering.AfterEarlier != 0 {
			after = append(after, earlier.vertex)
		}
	}
	c := &modelCommand{vertex: m.vertex(after...), isBarrier: kind&ordering.BeforeLater != 0}
	m.events = append(m.events, &modelEvent{vertex: c.vertex})
	c.serial = m.detector.Enqueue(&q.Queue, kind, m.now, waitList, uint64(len(m.events)))
	m.detector.Begin(c.serial, Site{Caller: uint64(len(m.commands))}, m.now, m.now)
	m.commands, q.commands = append(m.commands, c), append(q.commands, c)
	for range m.random.IntN(3) {
		access := modelAccess{Access: Access{Memory: &m.memories[m.random.IntN(2)], Writes: m.random.IntN(3) == 0}}
		access.Region, access.bytes = randomRegion(m.random)
		c.accesses = append(c.accesses, access)
		m.detector.Use(&access.Access)
	}
}

func (m *model) act(waitsIn int) {
	switch i := m.random.IntN(max(len(m.events), 1)); m.random.IntN(waitsIn) {
	case 0:
		if i < len(m.events) && !m.wouldHang(m.events[i].vertex) {
			m.step(m.events[i].vertex)
			m.detector.Ended(m.detector.CommandOf(uint64(i+1)), m.now)
		}
	case 1:
		q, all := m.queues[m.random.IntN(len(m.queues))], []int(nil)
		for _, c := range q.commands {
			all = append(all, c.vertex)
		}
		if end := m.vertex(all...); !m.wouldHang(end) {
			m.step(end)
			m.detector.Ended(m.detector.EndOf(&q.Queue, m.now), m.now)
		}
	case 2:
		m.events = append(m.events, &modelEvent{vertex: m.vertex(), isUnset: true})
		m.detector.AddUserEvent(uint64(len(m.events)))
	case 3, 4:
		m.setUserEvent(i)
	default:
		m.enqueue()
	}
}

// setUserEvent sets the first that is not set, from an index on.
func (m *model) setUserEvent(from int) {
	if i := slices.IndexFunc(m.events[from:], func(e *modelEvent) bool { return e.isUnset }); i >= 0 {
		m.step()
		event := m.events[from+i]
		event.isUnset, m.edges[event.vertex] = false, []int{m.host}
		m.detector.SetUserEvent(uint64(from+i+1), m.now, false)
	}
}

func randomProgram(seed uint64, limits ordering.Limits) *model {
	m := &model{random: rand.New(rand.NewPCG(seed, 24)), detector: newDetector(limits)}
	m.vertex()
	for range 1 + m.random.IntN(4) {
		m.queues = append(m.queues, &modelQueue{Queue: ordering.Queue{IsOutOfOrder: m.random.IntN(2) == 0}})
	}
	waitsIn := 8 << m.random.IntN(4)
	for range 60 {
		m.act(waitsIn)
	}
	for range m.events {
		m.setUserEvent(0)
	}
	return m
}

func conflict(a, b *modelCommand) bool {
	for _, x := range a.accesses {
		for _, y := range b.accesses {
			if x.Memory == y.Memory && (x.Writes || y.Writes) && shareAByte(x.bytes, y.bytes) {
				return true
			}
		}
	}
	return false
}

// eachProgram passes the order of the model's commands to a test.
func eachProgram(limits ordering.Limits, test func(name string, m *model, areOrdered func(a, b *modelCommand) bool)) {
	for seed := range uint64(500) {
		m := randomProgram(seed, limits)
		precedes := m.ancestors()
		test(fmt.Sprint("seed ", seed), m, func(a, b *modelCommand) bool { return precedes(a.vertex, b.vertex) || precedes(b.vertex, a.vertex) })
	}
}

var roomy = ordering.Limits{Commands: MaxCommands, Chains: maxChains}

func TestTheOrderOfEveryPairIsTheModels(t *testing.T) {
	eachProgram(roomy, func(name string, m *model, areOrdered func(a, b *modelCommand) bool) {
		for i, later := range m.commands {
			for _, earlier := range m.commands[:i] {
				want := ordering.Unordered
				if areOrdered(earlier, later) {
					want = ordering.Ordered
				}
				if got := m.detector.Relate(earlier.serial, later.serial); got != want {
					require.Equal(t, want, got, "%s: %d and %d", name, earlier.serial, later.serial)
				}
			}
		}
	})
}

// racers returns the later commands of the findings, each of which must be a race in the model.
func racers(t *testing.T, name string, m *model, areOrdered func(a, b *modelCommand) bool) map[*modelCommand]bool {
	findings, _ := m.detector.Findings()
	found := map[*modelCommand]bool{}
	for _, f := range findings {
		earlier, later := m.commands[f.Earlier.Caller], m.commands[f.Later.Caller]
		require.True(t, conflict(earlier, later) && !areOrdered(earlier, later), "%s: a false alarm for %d and %d", name, earlier.serial, later.serial)
		found[later] = true
	}
	return found
}

func TestExactlyTheCommandsThatRaceInTheModelAreFound(t *testing.T) {
	outcomes := map[bool]int{}
	eachProgram(roomy, func(name string, m *model, areOrdered func(a, b *modelCommand) bool) {
		found := racers(t, name, m, areOrdered)
		for i, later := range m.commands {
			races := slices.ContainsFunc(m.commands[:i], func(earlier *modelCommand) bool { return !areOrdered(earlier, later) && conflict(earlier, later) })
			require.Equal(t, races, found[later], "%s: command %d", name, later.serial)
			outcomes[races]++
		}
	})
	require.Greater(t, min(outcomes[true], outcomes[false]), 2000)
}

func TestTightLimitsGiveNoFalseAlarm(t *testing.T) {
	for _, limits := range []ordering.Limits{{Commands: 8, Chains: maxChains}, {Commands: 64, Chains: 2}} {
		found := 0
		eachProgram(limits, func(name string, m *model, areOrdered func(a, b *modelCommand) bool) {
			found += len(racers(t, name, m, areOrdered))
		})
		require.Greater(t, found, 1000)
	}
}

func TestRegionsOverlapIfTheyShareAByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 24))
	for range 30_000 {
		a, aBytes := randomRegion(random)
		b, bBytes := randomRegion(random)
		if want := shareAByte(aBytes, bBytes); a.overlaps(b, &budget{steps: maxSteps}) != want {
			require.Fail(t, "wrong answer", "%v and %v share a byte: %v", a, b, want)
		}
	}
}
