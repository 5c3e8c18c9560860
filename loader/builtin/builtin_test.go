//go:build linux

package builtin_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/registry/settings"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// stubOf is the value in every slot of a side's stubs. It cannot be called: the tests call Stack.Handle in its place.
func stubOf(side builtin.Side) uintptr { return 1 + uintptr(side) }

func newStubs(side builtin.Side) *cl.Table {
	return (*cl.Table)(slices.Repeat([]uintptr{stubOf(side)}, cl.SlotCount))
}

var host = builtin.Host{System: builtin.System{GetRelays: func(table *builtin.RelayTable) {
	for number := range table {
		table[number] = 1000 + uintptr(number)
	}
}}}

// fixture is a fake driver, and a record of what the made-up layers in front of it did.
type fixture struct {
	t      *testing.T
	driver *inprocess.Fake
	object uint64
	table  *cl.Table
	events []string
	hosts  map[string]builtin.Host
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, driver: inprocess.Load(t, harness.Driver{Name: "driver"}), hosts: map[string]builtin.Host{}}
	opened, err := icd.Handshake(f.driver.Library, icd.Options{})
	require.NoError(t, err)
	platform := opened.Platforms[0].ID
	f.object, f.table = uint64(platform), *native.At[*cl.Table](platform)
	f.driver.Calls()
	return f
}

// layer makes a layer that takes the slots, records each event, and forwards each call.
func (f *fixture) layer(name string, slots ...cl.Slot) builtin.Layer {
	note := func(event string) { f.events = append(f.events, name+" "+event) }
	return builtin.Layer{
		IsOn: func(settings.Settings) bool { return true },
		Start: func(host builtin.Host) builtin.Handlers {
			f.hosts[name] = host
			return builtin.Handlers{
				Takes: func(slot cl.Slot) bool { return slices.Contains(slots, slot) },
				Handle: func(call *builtin.Call) {
					note("enters")
					host.Next.Forward(call)
					note("gets " + call.Status.String())
				},
				Loaded: func() { note("is loaded") },
				Exit:   func() { note("exits") },
			}
		},
	}
}

func off(layer builtin.Layer) builtin.Layer {
	layer.IsOn = func(settings.Settings) bool { return false }
	return layer
}

// start puts the layers on the outer side, in front of the driver.
func (f *fixture) start(layers ...builtin.Layer) (*builtin.Stack, *cl.Table) {
	stack := (&builtin.List{builtin.Outer: layers}).Start(host, new(builtin.RelayPool), newStubs)
	return stack, stack.Wrap(builtin.Outer, f.table)
}

// call does what an outer stub does, for a call on the driver's object.
func (f *fixture) call(stack *builtin.Stack, slot cl.Slot) *builtin.Call {
	f.events = nil
	call := native.At[builtin.Call](uintptr(inprocess.Copy(f.t, builtin.Call{Slot: int16(slot), Args: [cl.MaxParams]uint64{f.object}})))
	stack.Handle(call)
	return call
}

func TestACallPassesThroughTheLayersThatTakeItsSlotInOrder(t *testing.T) {
	f := newFixture(t)
	f.driver.On(cl.Finish, func(call *inprocess.Call) { call.Status = cl.OutOfResources })
	stack, _ := f.start(f.layer("a", cl.Finish, cl.Flush), f.layer("b", cl.Finish, cl.RetainEvent))
	for slot, want := range map[cl.Slot][]string{
		cl.Finish:      {"a enters", "b enters", "b gets CL_OUT_OF_RESOURCES", "a gets CL_OUT_OF_RESOURCES"},
		cl.Flush:       {"a enters", "a gets CL_SUCCESS"},
		cl.RetainEvent: {"b enters", "b gets CL_SUCCESS"},
	} {
		f.call(stack, slot)
		assert.Equal(t, want, f.events, slot)
		assert.Equal(t, []cl.Slot{slot}, f.driver.Calls().Slots())
	}
}

func TestASlotThatNoLayerTakesHoldsTheNextTablesFunction(t *testing.T) {
	f := newFixture(t)
	_, table := f.start(f.layer("a", cl.Flush), off(f.layer("b", cl.RetainEvent)), f.layer("c", cl.Finish))
	want := *f.table
	want[cl.Flush], want[cl.Finish] = stubOf(builtin.Outer), stubOf(builtin.Outer)
	assert.Equal(t, &want, table)
}

func TestALayerThatIsOffIsNeverStartedOrCalled(t *testing.T) {
	f := newFixture(t)
	stack, _ := f.start(off(f.layer("a", cl.Finish)), f.layer("b", cl.Finish))
	f.call(stack, cl.Finish)
	stack.Loaded()
	stack.Exit()
	assert.Equal(t, []string{"b enters", "b gets CL_SUCCESS", "b is loaded", "b exits"}, f.events)
	assert.NotContains(t, f.hosts, "a")
}

func TestWithEveryLayerOffNothingIsAllocatedOrWrapped(t *testing.T) {
	f := newFixture(t)
	list := &builtin.List{builtin.Outer: {off(f.layer("a", cl.Finish))}, builtin.Inner: {off(f.layer("b", cl.Finish))}}
	assert.Zero(t, testing.AllocsPerRun(10, func() { list.Start(host, nil, newStubs) }))
	stack := list.Start(host, new(builtin.RelayPool), newStubs)
	assert.Nil(t, stack)
	assert.Same(t, f.table, stack.Wrap(builtin.Outer, f.table))
}

func TestLayersHearOfLoadingAndExitOutermostFirst(t *testing.T) {
	f := newFixture(t)
	stack := (&builtin.List{builtin.Outer: {f.layer("a"), f.layer("b")}, builtin.Inner: {f.layer("c")}}).Start(host, new(builtin.RelayPool), newStubs)
	stack.Loaded()
	stack.Exit()
	assert.Equal(t, []string{"a is loaded", "b is loaded", "c is loaded", "a exits", "b exits", "c exits"}, f.events)
}

func TestALayersOwnCallsPassOnlyThroughTheLayersBehindIt(t *testing.T) {
	f := newFixture(t)
	f.driver.On(cl.GetDeviceInfo, func(call *inprocess.Call) { call.Answer([]byte("answer")) })
	f.start(f.layer("a", cl.GetDeviceInfo), f.layer("b", cl.GetDeviceInfo))
	for name, want := range map[string][]string{"a": slices.Repeat([]string{"b enters", "b gets CL_SUCCESS"}, 2), "b": nil} {
		var got string
		f.events = nil
		f.hosts[name].Next.WithInfo(cl.GetDeviceInfo, func(answer []byte) { got = string(answer) }, f.object, cl.DeviceName)
		assert.Equal(t, "answer", got, name)
		assert.Equal(t, want, f.events, name)
	}
}

func TestLayersGetTheErrorCodeWhenTheProgramPassesNoErrcodeRet(t *testing.T) {
	f := newFixture(t)
	f.driver.On(cl.CreateUserEvent, func(call *inprocess.Call) { call.Value, call.Status = 0, cl.OutOfResources })
	stack, _ := f.start(f.layer("a", cl.CreateUserEvent))
	call := f.call(stack, cl.CreateUserEvent)
	assert.Equal(t, []string{"a enters", "a gets CL_OUT_OF_RESOURCES"}, f.events)
	assert.Equal(t, [cl.MaxParams]uint64{f.object}, call.Args, "the arguments are restored")
}

func TestARelayStaysBoundToItsTargetAndItsLayer(t *testing.T) {
	var relays []builtin.Relays
	var served []any
	layer := func(name string) builtin.Layer {
		return builtin.Layer{IsOn: func(settings.Settings) bool { return true }, Start: func(host builtin.Host) builtin.Handlers {
			relays = append(relays, host.Relays)
			return builtin.Handlers{
				Takes:   func(cl.Slot) bool { return false },
				OnRelay: func(_ *builtin.Call, relay builtin.Relay) { served = append(served, name, relay) },
			}
		}}
	}
	var pool builtin.RelayPool
	(&builtin.List{builtin.Outer: {layer("outer"), layer("inner")}}).Start(host, &pool, newStubs)
	relay := builtin.Relay{Target: 7, Arity: 3, Role: 5}
	inner, outer := relays[0].Bind(relay), relays[1].Bind(relay)
	assert.Equal(t, inner, relays[0].Bind(relay))
	pool.Serve(new(builtin.Call), int(outer-1000))
	pool.Serve(new(builtin.Call), int(inner-1000))
	assert.Equal(t, []any{"outer", relay, "inner", relay}, served)

	for target := range uintptr(40) {
		assert.Equal(t, target < 30, relays[0].Bind(builtin.Relay{Target: 100 + target, Arity: 3}) != 0)
	}
	assert.Equal(t, outer, relays[1].Bind(relay))
	assert.NotZero(t, relays[0].Bind(builtin.Relay{Target: 7, Arity: 4}))
}
