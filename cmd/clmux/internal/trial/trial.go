// Package trial loads drivers and layers in a child process, through the
// library's own loader, and says what came of it.
package trial

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"clmux/cmd/clmux/internal/child"
	"clmux/cmd/clmux/internal/install"
	"clmux/cmd/clmux/internal/kernel"
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// Request is what a child is to do.
type Request struct {
	Drivers, Layers []registry.Entry
	// Program picks the sections of the settings that apply.
	Program string
	// Filter applies the devices setting.
	Filter bool
	// Describe asks more of devices than the library does.
	Describe bool
	// Lazy binds a driver lazily if it has an undefined symbol, as probing does.
	Lazy  bool
	Tests []Test
	// Exit also runs the drivers' destructors.
	Exit bool
	// Limit is the time allowed for each step, or with Overall for all of them.
	Limit   time.Duration
	Overall bool

	// Library is the clmux library, which Run fills in.
	Library string
}

// Test is a kernel to run on a device.
type Test struct {
	Place  Place
	Kernel kernel.Name
}

// The stages after those of package loader.
const (
	StageBuild loader.Stage = "build"
	StageRun   loader.Stage = "run"
	StageExit  loader.Stage = "exit"
)

// Step says whose code is about to run.
type Step struct {
	// Index is among the request's drivers, or with Layer its layers.
	Index int
	Layer bool
	Stage loader.Stage
}

// Death is a child's crash, early exit or time-out, and the step at which it happened.
type Death struct {
	Step
	child.Ending
	Limit time.Duration
}

// Outcome is what a child found. It has a Result, a Death, or for a death at exit both.
type Outcome struct {
	Result *Result
	Death  *Death
}

// report is one message from the child.
type report struct {
	Step   *Step
	Result *Result
	// CallsItsExports says that a driver's calls of its own exports would go to the child's empty loader, which cannot serve them.
	CallsItsExports bool
}

var ownLibrary = sync.OnceValue(func() string { return install.Library(runtime.GOARCH) })

// Run has a child carry out the request. An error is the tool's own, never a driver's.
func Run(ctx context.Context, request Request) (Outcome, error) {
	request.Library = ownLibrary()
	return run(ctx, request)
}

func run(ctx context.Context, request Request) (Outcome, error) {
	var outcome Outcome
	var startsOver bool
	var last *Step
	ending, err := child.Run(ctx, request, request.Limit, func(r report) child.Reaction {
		if r.Step != nil {
			last = r.Step
		}
		if r.Result != nil {
			outcome.Result = r.Result
		}
		startsOver = startsOver || r.CallsItsExports && request.Library != ""
		switch {
		case startsOver, r.Result != nil && !request.Exit:
			return child.Kill
		case request.Overall:
			return child.Wait
		default:
			return child.ResetTimer
		}
	})
	switch {
	case err != nil:
		return outcome, err
	case startsOver:
		request.Library = ""
		return run(ctx, request)
	case outcome.Result != nil && !ending.TimedOut && ending.Signal == "" && ending.Code == 0:
	case last == nil && ending.TimedOut:
		return outcome, fmt.Errorf("a child process did not start within %v", request.Limit)
	case last == nil:
		return outcome, fmt.Errorf("a child process ended before it loaded any driver: %s", strings.TrimSpace(ending.Signal+" "+ending.Output))
	default:
		outcome.Death = &Death{Step: *last, Ending: ending, Limit: request.Limit}
	}
	return outcome, nil
}

// Concurrency is how many trials run at once. A trial frees its slot after
// SlotTimeout even if it still runs, so that the time limits of hung ones overlap.
type Concurrency struct {
	Slots       int
	SlotTimeout time.Duration
}

// AllAtOnce starts every trial without delay, since each frees its slot at once.
var AllAtOnce = Concurrency{Slots: 1}

// RunAll runs the requests, and calls done after each.
func RunAll(ctx context.Context, requests []Request, concurrency Concurrency, done func()) ([]Outcome, error) {
	outcomes, errs := make([]Outcome, len(requests)), make([]error, len(requests))
	slots := make(chan struct{}, concurrency.Slots)
	var running sync.WaitGroup
	for i, request := range requests {
		slots <- struct{}{}
		running.Go(func() {
			freeSlot := sync.OnceFunc(func() { <-slots })
			defer freeSlot()
			defer time.AfterFunc(concurrency.SlotTimeout, freeSlot).Stop()
			outcomes[i], errs[i] = Run(ctx, request)
			done()
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return outcomes, ctx.Err()
	}
	return outcomes, errors.Join(errs...)
}

var stagePhrases = map[loader.Stage]string{
	loader.StageLoad:      "while loading",
	loader.StagePlatforms: "while listing platforms",
	loader.StageDevices:   "while listing devices",
	StageBuild:            "while building a kernel",
	StageRun:              "while running a kernel",
	StageExit:             "as the program ends",
}

var undefinedSymbol = regexp.MustCompile(`undefined symbol: ([^\s,]+)`)

// UndefinedSymbol returns the symbol for want of which the dynamic linker says that it ended a child, or "".
func UndefinedSymbol(fault *skip.Error, output string) string {
	if match := undefinedSymbol.FindStringSubmatch(output); match != nil && fault.Reason == skip.Exited {
		return match[1]
	}
	return ""
}

// Fault returns the death as a reason to skip.
func (d *Death) Fault() *skip.Error {
	when := stagePhrases[d.Stage]
	switch {
	case d.TimedOut:
		return skip.Because(skip.TimedOut, fmt.Sprintf("no answer in %v %s", d.Limit, when))
	case d.Signal != "":
		return skip.Because(skip.Crashed, d.Signal+" "+when)
	default:
		return skip.Because(skip.Exited, fmt.Sprintf("status %d %s", d.Code, when))
	}
}
