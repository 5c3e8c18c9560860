// Command language uses the parts of Go that the freestanding runtime implements itself.
package main

// typedef void (*callback)(void);
// static inline void call(callback function) { function(); }
import "C"

import (
	"errors"
	"strconv"
	"sync/atomic"
	_ "unsafe" // for go:linkname
)

var events string

func note(text string) { events += text + " " }

//go:linkname reportPanic runtime.freestandingReportPanic
func reportPanic(cause any) {
	if err, isError := cause.(error); isError {
		cause = err.Error()
	}
	note("reported " + cause.(string))
}

//export takeEvents
func takeEvents() *C.char {
	defer func() { events = "" }()
	return C.CString(events)
}

//go:noinline
func inFrame(fail func()) {
	defer note("first")
	if fail == nil {
		defer note("unwanted")
	}
	defer note("second")
	fail()
}

//go:noinline
func inLoop(fail func()) {
	for i := range 2 {
		defer note("loop" + strconv.Itoa(i))
	}
	inFrame(fail)
}

type named interface{ Name() string }

type failure struct{}

func (failure) Error() string { return "failure" }
func (failure) Name() string  { return "name" }

var (
	someError error = failure{}
	zero      int
	counter   atomic.Uint64
)

func interfacesMapsAndAtomics() {
	// The first assertion's method table is made at run time, and the second's by the linker.
	if any(someError).(named).Name() == "name" && any(someError).(error) == someError && !errors.Is(someError, errors.ErrUnsupported) {
		note("interfaces")
	}
	squares := map[string]int{}
	for i := range 100_000 {
		squares[strconv.Itoa(i)] = i
	}
	note(strconv.Itoa(squares["777"]))
	counter.Store(1<<32 - 1)
	note(strconv.FormatUint(counter.Add(1), 10))
}

//export run
func run(kind C.int) C.int {
	inLoop([]func(){
		interfacesMapsAndAtomics,
		func() { panic(someError) },
		func() { zero = 1 / zero },
		func() {
			defer func() { panic("again") }()
			panic("once")
		},
	}[kind])
	return 1
}

//export callBack
func callBack(function C.callback) { inLoop(func() { C.call(function) }) }

func main() {}
