//go:build linux

package inprocess

import (
	"slices"
	"structs"
	"sync"
	"testing"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/registry"
	"clmux/tests/harness"
)

// Fake is a loaded fake driver, whose calls the test can watch and serve.
type Fake struct {
	Entry   registry.Entry
	Library dynlib.Library

	mutex   sync.Mutex
	calls   Calls
	servers map[cl.Slot]func(*Call)
}

// Call is a call of a function in the driver's table.
type Call struct {
	Slot cl.Slot
	Args []uint64
	// Status and Value are what a function given to On returns. They begin as success and one of the driver's objects.
	Status cl.Status
	Value  uintptr
}

// Calls are in the order in which the driver got them.
type Calls []Call

// Slots returns each call's function.
func (c Calls) Slots() (slots []cl.Slot) {
	for _, call := range c {
		slots = append(slots, call.Slot)
	}
	return slots
}

// Of returns the arguments of each call of one function.
func (c Calls) Of(slot cl.Slot) (args [][]uint64) {
	for _, call := range c {
		if call.Slot == slot {
			args = append(args, call.Args)
		}
	}
	return args
}

// Load writes a fake driver and loads it. Package loader may open its Entry again, and gets this copy.
func Load(t testing.TB, d harness.Driver) *Fake {
	t.Helper()
	f := &Fake{Entry: Driver(t, d), servers: map[cl.Slot]func(*Call){}}
	var err error
	f.Library, err = dynlib.Open(f.Entry.Library)
	require.NoError(t, err)
	fakes.Store(f.interceptor(), f)
	*native.At[uintptr](f.interceptor()) = intercept()
	return f
}

// On makes serve handle a function in the driver's place. serve is called from C, so it must not end the test: use assert, not require.
func (f *Fake) On(slot cl.Slot, serve func(*Call)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.servers[slot] = serve
}

// Calls returns the calls that were recorded since the last use of Calls.
func (f *Fake) Calls() (calls Calls) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	calls, f.calls = f.calls, nil
	return calls
}

// Detach turns off On and Calls, which allocate. The driver then makes no calls into Go.
func (f *Fake) Detach() { *native.At[uintptr](f.interceptor()) = 0 }

// Answer serves a clGetXxxInfo function, whose last three arguments are the size, the value and the size returned.
func (c *Call) Answer(answer []byte) {
	tail := c.Args[len(c.Args)-3:]
	size, value, sizeOut := tail[0], uintptr(tail[1]), uintptr(tail[2])
	if value != 0 && size < uint64(len(answer)) {
		c.Status = cl.InvalidValue
		return
	}
	if value != 0 {
		copy(native.SliceAt[byte](value, len(answer)), answer)
	}
	if sizeOut != 0 {
		*native.At[uintptr](sizeOut) = uintptr(len(answer))
	}
}

func (f *Fake) interceptor() uintptr { return f.Library.Symbol("fake_interceptor") }

// fakeCall is fake_call of tests/fake/fake.h.
type fakeCall struct {
	_           structs.HostLayout
	slot, count int32
	args        [cl.MaxParams]uint64
	status      cl.Status
	value       uintptr
}

// fakes holds each Fake by the address of its fake_interceptor. They share one callback, since purego can create only a limited number.
var fakes sync.Map

var intercept = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(call, interceptor uintptr) uintptr {
		if fake, _ := fakes.Load(interceptor); fake.(*Fake).serve(native.At[fakeCall](call)) {
			return 1
		}
		return 0
	})
})

func (f *Fake) serve(raw *fakeCall) (served bool) {
	call := Call{Slot: cl.Slot(raw.slot), Args: slices.Clone(raw.args[:raw.count]), Value: raw.value}
	f.mutex.Lock()
	f.calls = append(f.calls, call)
	serve := f.servers[call.Slot]
	f.mutex.Unlock()
	if serve != nil {
		serve(&call)
		raw.status, raw.value = call.Status, call.Value
	}
	return serve != nil
}
