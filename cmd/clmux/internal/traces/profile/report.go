// Package profile replays traces, and says where the time went and what went wrong.
package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/tracereader"
	"clmux/internal/cl"
	"clmux/internal/files"
	"clmux/internal/tracefile"
)

// Report is the summary of a set of traces. Its lists of timings and problems are sorted with the largest first, except
// Unreturned.
type Report struct {
	OK               bool               `json:"ok"`
	Processes        ui.List[*Process]  `json:"processes"`
	Unreadable       ui.List[BadFile]   `json:"unreadable"`
	Kernels          ui.List[*Kernel]   `json:"kernels"`
	Transfers        ui.List[*Timing]   `json:"transfers"`
	Uploads          Uploads            `json:"uploads"`
	Builds           ui.List[*Build]    `json:"builds"`
	Functions        ui.List[*Timing]   `json:"functions"`
	Callers          ui.List[*CallSite] `json:"callers"`
	Drivers          ui.List[*Driver]   `json:"drivers"`
	Devices          ui.List[*Device]   `json:"devices"`
	Needs            Needs              `json:"needs"`
	Failures         ui.List[*Problem]  `json:"failures"`
	Unreturned       ui.List[*Problem]  `json:"unreturned"`
	Leaks            ui.List[*Problem]  `json:"leaks"`
	UsesAfterRelease ui.List[*Problem]  `json:"uses_after_release"`
	// Races holds those on host memory too. Mappings holds the commands on mapped regions, and the mappings never ended.
	Races    ui.List[*Problem] `json:"races"`
	Mappings ui.List[*Problem] `json:"mappings"`
	// PossibleRaces holds what would be in those two lists if it were certain. It does not count against the program.
	PossibleRaces ui.List[*Problem] `json:"possible_races"`
	// Refusals are failed calls that a correct program may make, so they do not count against it.
	Refusals ui.List[*Problem] `json:"refusals"`
	// Ignored counts the findings that Ignore removed.
	Ignored int `json:"ignored"`

	// ShowsAll keeps Print from shortening the lists.
	ShowsAll bool `json:"-"`

	hasRules             bool
	kernels              map[kernelKey]*Kernel
	sizeRows, textBytes  int
	functions, transfers [cl.SlotCount]Timing
	callSites            map[callSiteKey]*CallSite
	problems             map[problemKey]*Problem
	callers              callers
}

// Process describes one trace file.
type Process struct {
	File    string        `json:"file"`
	Program string        `json:"program"`
	ID      int           `json:"pid"`
	Rank    string        `json:"rank,omitempty"`
	Start   time.Time     `json:"start"`
	Length  time.Duration `json:"length_ns"`
	Calls   int64         `json:"calls"`
	// Stage is loading, running or exited.
	Stage string `json:"stage"`
	// CutShort says why the records end before the process did, if they do.
	CutShort string `json:"cut_short,omitempty"`
	// Untimed counts the commands that have no device times. Untracked counts the objects whose lifetimes were not
	// tracked, because of a limit on memory or on the size of a record.
	Untimed   int64 `json:"untimed_commands"`
	Untracked int64 `json:"unfollowed_objects"`
	// UntimedReasons splits Untimed by the names in untimedReasons.
	UntimedReasons map[string]int64 `json:"untimed_reasons"`
	// Unfinished names the commands that were not seen to end, if the process has not exited.
	Unfinished []string `json:"unfinished_commands,omitempty"`
	// PeakMemory is the most that the program held at once in buffers, images, pipes and SVM.
	PeakMemory uint64 `json:"peak_memory_bytes"`
	// Unrecorded lists the functions that the program looked up, and whose calls are not recorded. UsedUnknownObjects is
	// set if a driver accepted an object that only such a function can have made.
	Unrecorded         []string `json:"unrecorded_functions,omitempty"`
	UsedUnknownObjects bool     `json:"used_unknown_objects,omitempty"`
	// RacesUnchecked is set if a limit kept some commands from being checked for races.
	RacesUnchecked bool `json:"races_unchecked,omitempty"`

	untimed                          [len(untimedReasons)]int64
	looksUpEverything, hasUnreturned bool
}

// The values of Process.Stage.
const loading, running, exited = "loading", "running", "exited"

// BadFile is a file from which nothing could be read.
type BadFile struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Listener receives each call and command, in the order in which they end. It must not keep a *Call or *Command after
// the method returns.
type Listener interface {
	Begin(*Process)
	Call(*Call)
	Command(*Command)
}

// List returns the traces in a folder, or the one file that it is given.
func List(path string) ([]string, error) {
	if files.KindOf(path) == files.Regular {
		return []string{path}, nil
	}
	names, err := files.List(path)
	var traces []string
	for _, name := range names {
		if strings.HasSuffix(name, tracefile.Ending) {
			traces = append(traces, filepath.Join(path, name))
		}
	}
	return traces, err
}

// Earliest returns the earliest start time of the traces.
func Earliest(paths []string) (earliest time.Time) {
	for _, path := range paths {
		_ = withTrace(path, func(file *tracereader.File) error {
			if earliest.IsZero() || file.Start.Before(earliest) {
				earliest = file.Start
			}
			return nil
		})
	}
	return earliest
}

func withTrace(path string, use func(*tracereader.File) error) error {
	source, size, err := files.OpenRegular(path)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := tracereader.Open(source, func() int64 {
		if info, err := os.Stat(path); err == nil {
			return info.Size()
		}
		return size
	})
	if err != nil {
		return err
	}
	return use(file)
}

func newReport() *Report {
	return &Report{kernels: map[kernelKey]*Kernel{}, callSites: map[callSiteKey]*CallSite{}, problems: map[problemKey]*Problem{}}
}

// Read replays each trace. It fails only if ctx is cancelled: an unreadable file is listed in the report.
func Read(ctx context.Context, paths []string, progress *ui.Progress, listeners ...Listener) (*Report, error) {
	report := newReport()
	defer report.callers.close()
	for i, path := range paths {
		// The name comes last, since a narrow terminal cuts the line.
		label, shown := filepath.Base(path), -1
		if len(paths) > 1 {
			label = fmt.Sprintf("trace %d of %d, %s", i+1, len(paths), label)
		}
		err := withTrace(path, func(file *tracereader.File) error {
			report.add(path, file, listeners, func(done, total int) error {
				if percent := int(100 * int64(done) / int64(total)); percent != shown {
					progress.Begin(fmt.Sprintf("Read %d%% of %s", percent, label), 1)
					shown = percent
				}
				return ctx.Err()
			})
			return nil
		})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if errors.Is(err, tracereader.ErrTruncatedHead) {
			err = fmt.Errorf("it is cut short, since %w", err)
		}
		if err != nil {
			report.Unreadable = append(report.Unreadable, BadFile{path, err.Error()})
		}
	}
	report.finish()
	report.OK = report.Healthy()
	return report, nil
}

func (r *Report) add(path string, file *tracereader.File, listeners []Listener, progress func(done, total int) error) {
	process := &Process{
		File: path, Program: file.Program, ID: file.Process, Rank: file.Rank, Start: file.Start,
		Stage: [...]string{loading, running, exited}[file.Stage], CutShort: stopReason(file),
	}
	r.Processes = append(r.Processes, process)
	for _, listener := range listeners {
		listener.Begin(process)
	}
	replay := newReplay(r, process, file, listeners)
	if err := file.Read(replay.handleRecord, progress); err != nil {
		process.CutShort = err.Error()
	}
	replay.finish()
}

func stopReason(file *tracereader.File) string {
	switch file.Stop {
	case tracefile.NotStopped:
		return ""
	case tracefile.SizeLimit:
		return "the file reached its limit of " + Size(file.Limit) + ", which trace_limit sets"
	case tracefile.DiskFull:
		return "the disk was full"
	case tracefile.FileSizeLimit:
		return "the file reached the system's limit on the size of files"
	case tracefile.NoMemory:
		return "the process had no memory to spare"
	default:
		return fmt.Sprintf("the file could not be written (system error %d)", file.Errno)
	}
}

func (r *Report) finish() {
	for slot := range r.functions {
		if timing := &r.functions[slot]; timing.Count > 0 {
			timing.Name = cl.Slot(slot).String()
			r.Functions = append(r.Functions, timing)
		}
	}
	rank(r.Functions)
	rank(r.Callers)
	r.finishKernels()
	r.finishTransfers()
	slices.SortStableFunc(r.Builds, func(a, b *Build) int { return cmp.Compare(b.Took, a.Took) })
	slices.SortStableFunc(r.Devices, func(a, b *Device) int { return cmp.Compare(b.Busy, a.Busy) })
	for _, problems := range [][]*Problem{r.Failures, r.Refusals, r.Leaks, r.UsesAfterRelease, r.Races, r.Mappings, r.PossibleRaces} {
		sortLargestFirst(problems)
	}
	// A refusal by clmux says more than one by the driver, which programs often provoke on purpose.
	slices.SortStableFunc(r.Refusals, func(a, b *Problem) int { return cmp.Compare(min(len(b.reason), 1), min(len(a.reason), 1)) })
	finishProblems(slices.Concat(r.Failures, r.Refusals, r.Unreturned))
	describeLeaks(r.Leaks)
}

// Healthy reports whether every trace is whole, and shows no problem.
func (r *Report) Healthy() bool {
	return len(r.Unreadable)+len(r.Failures)+len(r.Unreturned)+len(r.Leaks)+len(r.UsesAfterRelease)+len(r.Races)+len(r.Mappings) == 0 &&
		!slices.ContainsFunc(r.Processes, func(p *Process) bool { return p.CutShort != "" || p.Stage == loading })
}
