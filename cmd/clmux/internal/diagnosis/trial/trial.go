// Package trial loads drivers and layers in a child process, through the
// library's own loader, and reports the outcome.
package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"clmux/cmd/clmux/internal/diagnosis/child"
	"clmux/cmd/clmux/internal/diagnosis/fileaccess"
	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/cmd/clmux/internal/diagnosis/limits"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// Request is what a child is to do.
type Request struct {
	Drivers, Layers []registry.Entry
	// Program picks the sections of the settings that apply.
	Program string
	// Host is what the child loads and searches in order to imitate that program.
	Host Host
	// Loader is another loader, to be asked for its platforms in place of loading Drivers.
	Loader string
	// Variables change the child's environment. Each is NAME=VALUE, or NAME alone to unset it.
	Variables []string
	// Raise holds the flags of the limits that the child raises.
	Raise []string
	// OpenFiles is the child's limit on open files, or 0 for the highest allowed.
	OpenFiles uint64
	// Filter applies the devices setting.
	Filter bool
	// Describe also queries the details of platforms and devices that only the tool's reports need.
	Describe bool
	// Record asks platforms and devices all that a device's file holds.
	Record bool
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
	// Watched is set by Watch.
	Watched bool
}

// Host is what a program has in its process before it loads a driver.
type Host struct {
	// Interpreter is the program's dynamic linker, or "" if that is the same as the tool's.
	Interpreter string
	// Libraries are in an order to load, each after those that it needs.
	Libraries []string
	// SearchPath holds the folders that it puts first in the search for a driver and its dependencies.
	SearchPath []string
}

// Test is a kernel to run on a device.
type Test struct {
	Place  Place
	Kernel kernel.Name
}

// The stages beyond those of package loader.
const (
	// StageHost is the loading of one of Host.Libraries, and its Step has that library's index.
	StageHost  loader.Stage = "host"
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
	// Output is the end of what the drivers printed, if the request had Exit or there is a Death.
	Output string
	// BoundLazily says that the last library that the child opened was opened with lazy binding.
	BoundLazily bool
}

// Fault returns why the first driver did not load, or nil.
func (o Outcome) Fault() *skip.Error {
	if o.Result == nil {
		return o.Death.Fault()
	}
	return o.Result.Drivers[0].Skip
}

// Devices returns those of every platform.
func (o Outcome) Devices() []Device {
	if o.Result == nil {
		return nil
	}
	return DevicesOf(o.Result.Platforms)
}

// DevicesOf returns those of some platforms.
func DevicesOf(platforms []Platform) []Device {
	var devices []Device
	for _, platform := range platforms {
		devices = append(devices, platform.Devices...)
	}
	return devices
}

// report is one message from the child.
type report struct {
	Step   *Step
	Result *Result
	// BindsLazily goes with a Step of loader.StageLoad.
	BindsLazily bool
	// CallsItsExports says that a driver's calls of its own exports would go to the child's empty loader, which cannot serve them.
	CallsItsExports bool
}

var ownLibrary = sync.OnceValue(func() string { return install.Library(runtime.GOARCH) })

// Run has a child carry out the request. An error is the tool's own, never a driver's.
func Run(ctx context.Context, request Request) (Outcome, error) {
	request.Library = ownLibrary()
	return run(ctx, request, nil)
}

func (r *Request) start(files *fileaccess.Log) child.Start {
	how := child.Start{Interpreter: r.Host.Interpreter, Variables: slices.Clone(r.Variables), Files: files}
	if len(r.Host.SearchPath) > 0 && runtime.GOOS == "linux" {
		// An RPATH comes just before this variable in the search.
		const name = "LD_LIBRARY_PATH"
		path := slices.Concat(r.Host.SearchPath, filepath.SplitList(r.Getenv(name)))
		how.Variables = append(how.Variables, name+"="+strings.Join(path, ":"))
	}
	if limits.HasLittleAddressSpace() {
		// Each of Go's threads would otherwise take 64 MiB of the room that is left for drivers.
		how.Variables = append(how.Variables, "MALLOC_ARENA_MAX=1")
	}
	return how
}

// Getenv returns the value that a variable will have in the child.
func (r *Request) Getenv(name string) string {
	for _, variable := range slices.Backward(r.Variables) {
		if other, value, _ := strings.Cut(variable, "="); other == name {
			return value
		}
	}
	return os.Getenv(name)
}

func run(ctx context.Context, request Request, files *fileaccess.Log) (Outcome, error) {
	var outcome Outcome
	var startsOver bool
	var last *Step
	ending, err := child.Run(ctx, request.start(files), request, request.Limit, func(r report) child.Reaction {
		if r.Step != nil {
			last = r.Step
			if last.Stage == loader.StageLoad {
				outcome.BoundLazily = r.BindsLazily
			}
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
	if _, after, found := strings.Cut(ending.Output, hostLoaded); found {
		ending.Output = after
	}
	outcome.Output = ending.Output
	switch {
	case err != nil:
		return outcome, err
	case startsOver:
		request.Library = ""
		return run(ctx, request, files)
	case outcome.Result != nil && !ending.TimedOut && ending.Signal == "" && ending.Code == 0:
	case last == nil && limits.Exhausted(ending.Output):
		return outcome, fmt.Errorf("a child process could not start: %w", syscall.ENOMEM)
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
	StageHost:             "while loading a library of the program",
	loader.StageLoad:      "while loading",
	loader.StagePlatforms: "while listing platforms",
	loader.StageDevices:   "while listing devices",
	StageBuild:            "while building a kernel",
	StageRun:              "while running a kernel",
	StageExit:             "as the program ends",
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
