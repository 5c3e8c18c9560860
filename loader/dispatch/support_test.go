//go:build linux

package dispatch_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/list"
	"clmux/loader/dispatch"
	"clmux/registry"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// Each stub of the fake router is one of these numbers, and cannot be called.
const (
	route uintptr = 1 + iota
	extension
	loaderInfo
	outerStub
	innerStub
)

type fakeRouter struct {
	stubs     dispatch.Stubs
	shortcuts map[cl.Slot][]dispatch.Shortcut
	known     map[cl.Slot]dispatch.KnownFunction
	modes     []dispatch.ShortcutMode // empty while shortcuts are off
	outermost *cl.Table
}

func newRouter() *fakeRouter {
	filled := func(stub uintptr) *cl.Table {
		table := native.New[cl.Table]()
		for slot := range table {
			if stub != extension || cl.Functions[slot].Extension {
				table[slot] = stub
			}
		}
		return table
	}
	return &fakeRouter{
		shortcuts: map[cl.Slot][]dispatch.Shortcut{},
		known:     map[cl.Slot]dispatch.KnownFunction{},
		stubs:     dispatch.Stubs{Routes: filled(route), Extensions: filled(extension), LoaderInfo: loaderInfo},
	}
}

func (r *fakeRouter) Stubs() dispatch.Stubs                      { return r.stubs }
func (r *fakeRouter) SetOutermost(table *cl.Table)               { r.outermost = table }
func (r *fakeRouter) EnableShortcuts(mode dispatch.ShortcutMode) { r.modes = append(r.modes, mode) }
func (r *fakeRouter) DisableShortcuts()                          { r.modes = nil }

func (r *fakeRouter) AddKnown(slot cl.Slot, known dispatch.KnownFunction) { r.known[slot] = known }

func (r *fakeRouter) Forget(slot cl.Slot) {
	delete(r.shortcuts, slot)
	delete(r.known, slot)
}

func (r *fakeRouter) AddShortcut(slot cl.Slot, shortcut dispatch.Shortcut) {
	r.shortcuts[slot] = append(r.shortcuts[slot], shortcut)
}

func (r *fakeRouter) NewLayerStubs(side builtin.Side) *cl.Table {
	return (*cl.Table)(slices.Repeat([]uintptr{outerStub + uintptr(side)}, cl.SlotCount))
}

func (r *fakeRouter) LayerSystem() builtin.System {
	return builtin.System{GetRelays: func(*builtin.RelayTable) {}, Now: func() time.Duration { return time.Since(started) }}
}

var started = time.Now()

// fakeThreads has a clock that moves only in SleepBriefly.
type fakeThreads struct {
	current, process, loading                    uintptr
	now                                          time.Duration
	isBusy, hasExited, holdsLock, callerIsDriver bool
	load                                         func() bool
	afterSleep                                   func()
}

func (f *fakeThreads) Current() uintptr                           { return f.current }
func (f *fakeThreads) Process() uintptr                           { return f.process }
func (f *fakeThreads) Now() time.Duration                         { return f.now }
func (f *fakeThreads) Loading() uintptr                           { return f.loading }
func (f *fakeThreads) ExitedWhileLoading(uintptr) bool            { return f.hasExited }
func (f *fakeThreads) HoldsLoaderLock() bool                      { return f.holdsLock }
func (f *fakeThreads) IsInLibrary(uintptr, string) bool           { return f.callerIsDriver }
func (f *fakeThreads) SanitizerHooks() (acquire, release uintptr) { return 0, 0 }

func (f *fakeThreads) CPUTime(uintptr) uint64 {
	if f.isBusy {
		return uint64(f.now)
	}
	return 0
}

func (f *fakeThreads) SleepBriefly() {
	if f.now += time.Millisecond; f.afterSleep != nil {
		f.afterSleep()
	}
}

func (f *fakeThreads) Release(thread uintptr) {
	if f.loading == thread {
		f.loading = 0
	}
}

func (f *fakeThreads) TryLoading() bool {
	f.loading = f.current
	defer f.Release(f.current)
	return f.load()
}

type variables = map[string]string

// library is a Dispatcher with fakes in place of what package exports provides.
type library struct {
	*dispatch.Dispatcher
	router  *fakeRouter
	threads *fakeThreads
	process registry.Process
	// variables is the fake environment. A test may change it.
	variables variables
}

// newLibrary registers the drivers in order, and loads nothing.
func newLibrary(t *testing.T, given variables, drivers ...registry.Entry) *library {
	var paths []string
	for _, driver := range drivers {
		paths = append(paths, driver.Library)
	}
	all := variables{"CLMUX_SYSROOT": t.TempDir(), "OCL_ICD_FILENAMES": strings.Join(paths, ":")}
	maps.Copy(all, given)
	l := &library{variables: all, router: newRouter(), threads: &fakeThreads{current: 1, process: 1}}
	l.Dispatcher = &dispatch.Dispatcher{Router: l.router, Threads: l.threads, BuiltIns: &list.Layers}
	l.process = registry.Process{Names: func() []string { return nil }, LookupEnv: func(name string) (string, bool) {
		value, set := all[name]
		return value, set
	}}
	l.threads.load = func() bool {
		l.Load(l.process)
		return true
	}
	return l
}

func loaded(t *testing.T, given variables, drivers ...harness.Driver) *library {
	var entries []registry.Entry
	for _, driver := range drivers {
		entries = append(entries, inprocess.Driver(t, driver))
	}
	l := newLibrary(t, given, entries...)
	l.Load(l.process)
	return l
}

// functionOf returns the function in a slot of an object's dispatch table.
func functionOf(object uintptr, slot cl.Slot) uintptr { return (*native.At[*cl.Table](object))[slot] }

// forwards dispatches a call on its first argument, or on the default platform if that is NULL, and reports whether it goes to the driver.
func (l *library) forwards(call *translate.Call) bool {
	object := l.DefaultPlatform()
	if cl.Functions[call.Slot].TakesObject && call.Args[0] != 0 {
		object = uintptr(call.Args[0])
	}
	return l.Dispatch(call, object, cl.InvalidValue) != 0
}

// newCall returns a call in C memory, since its address may be given to the driver.
func newCall(t *testing.T, slot cl.Slot, args ...uint64) *translate.Call {
	call := native.At[translate.Call](uintptr(inprocess.Copy(t, translate.Call{Slot: int32(slot), Status: cl.OutOfHostMemory})))
	copy(call.Args[:], args)
	return call
}

func cString(t *testing.T, text string) uint64 { return inprocess.Copy(t, harness.Text(text)...) }
