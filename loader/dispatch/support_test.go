//go:build linux

package dispatch_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/dispatch"
	"clmux/loader/observe"
	"clmux/registry"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

// Each stub of the fake router is one of these numbers, and cannot be called.
const (
	route uintptr = 1 + iota
	unsupported
	translated
	intercepted
	extension
	loaderInfo
)

type fakeRouter struct {
	stubs               dispatch.Stubs
	bound               map[uintptr]*dispatch.Vendor
	provisional         map[uintptr]bool
	cached              []uintptr
	cacheIsOn           bool
	only                *dispatch.Vendor
	checksHandles       bool
	outermost, observed *cl.Table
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
	return &fakeRouter{bound: map[uintptr]*dispatch.Vendor{}, provisional: map[uintptr]bool{}, stubs: dispatch.Stubs{
		Routes: filled(route), Unsupported: filled(unsupported), Translated: filled(translated), Intercepted: filled(intercepted),
		Extensions: filled(extension), LoaderInfo: loaderInfo,
	}}
}

func (r *fakeRouter) Stubs() dispatch.Stubs              { return r.stubs }
func (r *fakeRouter) Adapt(vendor *icd.Vendor) *cl.Table { return &vendor.Functions }
func (r *fakeRouter) Bound(key uintptr) *dispatch.Vendor { return r.bound[key] }
func (r *fakeRouter) BindAll(vendor *dispatch.Vendor)    { r.only = vendor }
func (r *fakeRouter) CheckHandles(checks bool)           { r.checksHandles = checks }
func (r *fakeRouter) Cache(key uintptr)                  { r.cached = append(r.cached, key) }
func (r *fakeRouter) EnableCache()                       { r.cacheIsOn = true }
func (r *fakeRouter) SetOutermost(table *cl.Table)       { r.outermost = table }

func (r *fakeRouter) Bind(key uintptr, vendor *dispatch.Vendor, isProvisional bool) {
	r.bound[key], r.provisional[key] = vendor, isProvisional
}

func (r *fakeRouter) ObserverHooks() observe.Hooks {
	r.observed = new(cl.Table)
	return observe.Hooks{Entries: r.observed, Now: func() time.Duration { return time.Since(started) }}
}

var started = time.Now()

// fakeThreads has a clock that moves only in Nap.
type fakeThreads struct {
	current, process, loading                 uintptr
	now                                       time.Duration
	isBusy, abandoned, holdsLock, callerIsNew bool
	load                                      func() bool
	afterNap                                  func()
}

func (f *fakeThreads) Current() uintptr                           { return f.current }
func (f *fakeThreads) Process() uintptr                           { return f.process }
func (f *fakeThreads) Now() time.Duration                         { return f.now }
func (f *fakeThreads) Loading() uintptr                           { return f.loading }
func (f *fakeThreads) AbandonedLoading(uintptr) bool              { return f.abandoned }
func (f *fakeThreads) HoldsLoaderLock() bool                      { return f.holdsLock }
func (f *fakeThreads) IsNewCode(uintptr) bool                     { return f.callerIsNew }
func (f *fakeThreads) SanitizerHooks() (acquire, release uintptr) { return 0, 0 }

func (f *fakeThreads) CPUTime(uintptr) uint64 {
	if f.isBusy {
		return uint64(f.now)
	}
	return 0
}

func (f *fakeThreads) Nap() {
	if f.now += time.Millisecond; f.afterNap != nil {
		f.afterNap()
	}
}

func (f *fakeThreads) TryLoading(uintptr) bool {
	f.loading = f.current
	if f.load() {
		return true
	}
	f.loading = 0
	return false
}

type variables = map[string]string

// library is a Dispatcher with what it would have from package exports.
type library struct {
	*dispatch.Dispatcher
	router  *fakeRouter
	threads *fakeThreads
	process registry.Process
}

// newLibrary registers the drivers in order, and loads nothing.
func newLibrary(t *testing.T, given variables, drivers ...registry.Entry) *library {
	var paths []string
	for _, driver := range drivers {
		paths = append(paths, driver.Library)
	}
	all := variables{"CLMUX_SYSROOT": t.TempDir(), "OCL_ICD_FILENAMES": strings.Join(paths, ":")}
	maps.Copy(all, given)
	l := &library{router: newRouter(), threads: &fakeThreads{current: 1, process: 1}}
	l.Dispatcher = &dispatch.Dispatcher{Router: l.router, Threads: l.threads}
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

func (l *library) vendorOf(object uintptr) *dispatch.Vendor {
	return l.router.bound[*native.At[uintptr](object)]
}

// newCall lies outside Go's stack, as a caller's does.
func newCall(t *testing.T, slot cl.Slot, args ...uint64) *translate.Call {
	call := native.At[translate.Call](uintptr(inprocess.Copy(t, translate.Call{Slot: int32(slot), Status: cl.OutOfHostMemory})))
	copy(call.Args[:], args)
	return call
}

func cString(t *testing.T, text string) uint64 { return inprocess.Copy(t, harness.Text(text)...) }
