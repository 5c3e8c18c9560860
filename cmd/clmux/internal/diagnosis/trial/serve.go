package trial

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"clmux/cmd/clmux/internal/diagnosis/child"
	"clmux/cmd/clmux/internal/diagnosis/cprogram"
	"clmux/cmd/clmux/internal/diagnosis/fileaccess"
	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/cmd/clmux/internal/diagnosis/limits"
	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/loader"
	"clmux/registry"
	"clmux/registry/settings"
)

// Drivers get the main thread, as they would in most programs.
func init() { runtime.LockOSThread() }

// server is the child's side of a trial.
type server struct {
	Request
	send     func(report)
	loader   loader.Loader
	library  dynlib.Library // the clmux library, or 0
	snapshot *loader.Snapshot
}

// Serve is the main function of a child, given the arguments after child.Command.
func Serve(args []string) (err error) {
	var s server
	if s.send, err = child.Attach[report](args, &s.Request); err != nil {
		return err
	}
	limits.Prepare(s.Raise, s.OpenFiles)
	if s.Loader != "" {
		s.send(report{Result: s.askLoader()})
		return nil
	}
	s.loader.Settings = registry.LoadSettings(Process(s.Program))
	if !s.Filter {
		s.loader.Settings.Devices = nil
	}
	if s.Lazy || s.loader.Settings.Probe {
		s.loader.Settings.Lazy = []settings.Pattern{"*"}
	}
	// Only a request that names the log's file gets a log, so that no other trial writes to the user's.
	for _, variable := range s.Variables {
		if path, isLog := strings.CutPrefix(variable, settings.Variable("log")+"="); isLog {
			s.loader.Log = diag.Open(s.loader.Settings.Debug, path)
		}
	}
	s.linkEmptyLoader()
	result := &Result{Unloaded: s.loadHostLibraries()}
	var exit func([]dynlib.Library)
	if s.Exit {
		exit = cprogram.PrepareExit()
	}

	if s.Watched {
		fileaccess.Begin()
	}
	s.loadDrivers(result)
	s.loadLayers(result)
	result.Signals = child.HandledSignals()
	for _, test := range s.Tests {
		result.Tests = append(result.Tests, s.runTest(test))
	}
	s.send(report{Result: result})
	if s.Exit {
		s.enter(Step{Stage: StageExit})
		var libraries []dynlib.Library
		for _, driver := range s.snapshot.Drivers() {
			libraries = append(libraries, driver.Library)
		}
		exit(libraries)
	}
	return nil
}

// linkEmptyLoader puts a loader in the process, as there is in any program that
// loads a driver. All its drivers are disabled, so if one calls it, it loads and probes nothing.
func (s *server) linkEmptyLoader() {
	for name, value := range map[string]string{
		"CLMUX_PROBE": "0", "CLMUX_DISABLE": "*", "CLMUX_DEBUG": "0", "CLMUX_AS": "off", "OPENCL_LAYERS": "", "OPENCL_LAYER_PATH": os.DevNull,
	} {
		_ = os.Setenv(name, value) // These names are valid.
	}
	if s.Library != "" {
		s.library, _ = cprogram.Link(s.Library) // Few drivers need it.
	}
}

// hostLoaded is a marker in the child's output. The program's libraries print before it, and drivers after it.
const hostLoaded = "\x00host loaded\x00"

// loadHostLibraries loads the program's libraries, and returns the error of each that did not load, by path.
func (s *server) loadHostLibraries() map[string]string {
	cprogram.Search(s.Host.SearchPath)
	unloaded := map[string]string{}
	for i, path := range s.Host.Libraries {
		s.enter(Step{Index: i, Stage: StageHost})
		if err := cprogram.LinkLazily(path); err != nil {
			unloaded[path] = err.Error()
		}
	}
	child.ResetSignals()
	fmt.Fprint(os.Stderr, hostLoaded)
	return unloaded
}

func (s *server) enter(step Step) { s.send(report{Step: &step}) }

func (s *server) loadDrivers(result *Result) {
	// The loader reports only the start of each stage, so its time on devices ends when the next stage starts.
	deviceTimes, stopClock := make([]time.Duration, len(s.Drivers)), func() {}
	s.loader.OnStage = func(entry registry.Entry, stage loader.Stage) {
		stopClock()
		index := slices.Index(s.Drivers, entry)
		if stage == loader.StageLazyLoad {
			s.send(report{Step: &Step{Index: index, Stage: loader.StageLoad}, BindsLazily: true})
			return
		}
		s.enter(Step{Index: index, Stage: stage})
		if began := time.Now(); stage == loader.StageDevices {
			stopClock = sync.OnceFunc(func() { deviceTimes[index] += time.Since(began) })
		}
	}
	s.loader.OnLoaded = func(loaded *loader.Snapshot) {
		if slices.ContainsFunc(loaded.Platforms, func(p loader.Platform) bool { return p.Vendor.Verdict(cl.CreateContext) == icd.Redirected }) {
			s.send(report{CallsItsExports: true})
		}
	}
	s.loader.MeasuresTimes = true
	s.snapshot = s.loader.LoadDrivers(s.Drivers)
	stopClock()
	for i, decision := range s.snapshot.Decisions {
		driver := Driver{Skip: decision.Entry.Skip, LoadTime: decision.LoadTime, OpenTime: decision.OpenTime, DeviceTime: deviceTimes[i], Undefined: decision.Undefined}
		if decision.Driver != nil {
			driver.Path, driver.Rejected, driver.Standalone = decision.Driver.Path, decision.Driver.Rejected, decision.Driver.Standalone
		}
		result.Drivers = append(result.Drivers, driver)
	}
	count := 0
	for _, platform := range s.snapshot.Platforms {
		driver := slices.Index(s.Drivers, platform.Entry)
		s.enter(Step{Index: driver, Stage: loader.StageDevices})
		began := time.Now()
		devices := loader.ListDevices(platform.Platform, count)
		result.Drivers[driver].DeviceTime += time.Since(began)
		described := s.describePlatform(platform, driver, devices)
		count += len(described.Devices)
		result.Platforms = append(result.Platforms, described)
	}
}

func (s *server) runTest(test Test) kernel.Result {
	place := test.Place
	s.enter(Step{Index: place.Driver, Stage: loader.StageDevices})
	if driver := s.snapshot.Decisions[place.Driver].Driver; driver != nil && place.Platform < len(driver.Platforms) {
		platform := driver.Platforms[place.Platform]
		if devices := loader.ListDevices(platform, 0); place.Device < len(devices) {
			s.enter(Step{Index: place.Driver, Stage: StageBuild})
			return kernel.Run(test.Kernel, platform, devices[place.Device].ID, func() {
				s.enter(Step{Index: place.Driver, Stage: StageRun})
			})
		}
	}
	return kernel.Result{Failure: "the driver no longer lists the device"}
}
