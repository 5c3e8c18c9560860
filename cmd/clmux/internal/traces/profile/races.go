package profile

import (
	"cmp"
	"fmt"
	"strings"

	"clmux/cmd/clmux/internal/traces/races"
	"clmux/internal/cl"
)

// OtherCall is the earlier of the two calls in a race, or the one that made a mapping.
type OtherCall struct {
	Function string `json:"function"`
	Kernel   string `json:"kernel,omitempty"`
	Caller   Caller `json:"caller"`
}

var doubts = [...]string{
	races.RangeIsUnknown:   "the kernel's range is not known",
	races.AccessIsUnknown:  "the kernel may only read, since its qualifiers are not known",
	races.PlaceIsUnknown:   "an extension may have set the argument, or the image may be one plane of another",
	races.AwaitsUserEvent:  "a user event may order them",
	races.WaitListIsCut:    "a wait list was too long to record",
	races.UnrecordedCalls:  "calls that are not recorded may order them",
	races.SharedWithOthers: "a native kernel, a callback, SVM atomics or a graphics API may order them",
	races.TraceIsCut:       "the trace is cut short",
}

type siteAndMemory struct {
	races.Site
	races.Origin
}

func isMapOrUnmap(party races.Party) bool { return strings.HasSuffix(verbOf(party), "maps") }

func (r *replay) addRaces() {
	if r.process.CutShort == "" && r.process.Stage == exited {
		r.races.Exit()
	}
	findings, isComplete := r.races.Findings()
	r.process.RacesUnchecked = !isComplete
	onMapped := map[siteAndMemory]bool{}
	for _, f := range findings {
		if f.Kind == races.StillMapped && f.Doubt == races.Definite {
			onMapped[siteAndMemory{f.Later.Site, f.Origin}] = true
		}
	}
	for _, f := range findings {
		// An event would not mend a command on a mapped region, so its race with the map or the unmap is left out.
		if f.Kind == races.Race && (isMapOrUnmap(f.Earlier) && onMapped[siteAndMemory{f.Later.Site, f.Origin}] ||
			isMapOrUnmap(f.Later) && onMapped[siteAndMemory{f.Earlier.Site, f.Origin}]) {
			continue
		}
		// A file that is cut short may also lack some records from before its end.
		if r.process.CutShort != "" {
			if f.Doubt = cmp.Or(f.Doubt, races.TraceIsCut); f.Kind == races.NeverUnmapped {
				continue
			}
		}
		r.addRace(f)
	}
}

func (r *replay) addRace(f *races.Finding) {
	list, kind := &r.report.Races, [...]string{"race", "host_memory", "still_mapped", "never_unmapped"}[f.Kind]
	switch {
	case f.Doubt != races.Definite:
		list = &r.report.PossibleRaces
	case f.Kind == races.StillMapped || f.Kind == races.NeverUnmapped:
		list = &r.report.Mappings
	}
	if f.Kind == races.Race && f.Origin == (races.Origin{}) {
		kind = "host_memory"
	}
	other := OtherCall{cl.Slot(f.Earlier.Slot).String(), f.Earlier.Kernel, r.callerAt(f.Earlier.Caller)}
	problem, isNew := r.countIn(problemKey{list, cl.Slot(f.Later.Slot), r.callerAt(f.Later.Caller), r.describeRace(f), other}, f.Count)
	if !isNew {
		return
	}
	problem.Kind, problem.Hint = kind, remedyFor(f)
	if f.Kind != races.NeverUnmapped {
		problem.Other = &other
	}
	if size := f.Shared.End() - f.Shared.Start(); size > 0 && f.Doubt == races.Definite && isLinear(f.Origin) {
		problem.Shared = &SharedBytes{f.Shared.Start(), size}
	}
}

// SharedBytes is the range that the first occurrence was about, in the buffer or allocation that has the storage.
type SharedBytes struct {
	Offset uint64 `json:"offset"`
	Size   uint64 `json:"size"`
}

func isLinear(origin races.Origin) bool {
	slot := cl.Slot(origin.Slot)
	return slot == cl.CreateBuffer || slot == cl.CreateBufferWithProperties || slot == cl.SVMAlloc
}

func labelOf(party races.Party) string {
	if isLaunch(cl.Slot(party.Slot)) {
		return strings.TrimSpace("kernel " + party.Kernel)
	}
	return cl.Slot(party.Slot).String()
}

// labelsOf tells two commands of one name apart.
func labelsOf(f *races.Finding) (earlier, later string) {
	if earlier, later = labelOf(f.Earlier), labelOf(f.Later); earlier == later {
		return "the earlier " + earlier, "the later " + later
	}
	return earlier, later
}

func verbOf(party races.Party) string {
	switch slot := cl.Slot(party.Slot); {
	case slot == cl.EnqueueUnmapMemObject || slot == cl.EnqueueSVMUnmap:
		return "unmaps"
	case slot == cl.EnqueueMapBuffer || slot == cl.EnqueueMapImage || slot == cl.EnqueueSVMMap:
		return "maps"
	case party.Knowledge == races.UnknownAccess:
		return "uses"
	case party.Writes:
		return "writes"
	}
	return "reads"
}

func (r *replay) describeMemory(origin races.Origin) string {
	if origin == (races.Origin{}) {
		return "host memory"
	}
	kind := typeMadeBy(cl.Slot(origin.Slot), cl.MemClass)
	if cl.Slot(origin.Slot) == cl.SVMAlloc {
		kind = classNames[svmClass]
	}
	return "the " + kind + " made in " + r.callerAt(origin.Caller).String()
}

func (r *replay) describeRace(f *races.Finding) (text string) {
	earlier, later := labelsOf(f)
	switch memory := r.describeMemory(f.Origin); f.Kind {
	case races.Race:
		text = fmt.Sprintf("%s %s %s while %s, which %s it, may be unfinished", later, verbOf(f.Later), memory, earlier, verbOf(f.Earlier))
	case races.ChangedUpload:
		text = fmt.Sprintf("the program changed host memory for %s while %s, which reads it, may be unfinished", later, earlier)
	case races.StillMapped:
		purpose := "reading"
		if f.Earlier.Writes {
			purpose = "writing"
		}
		text = fmt.Sprintf("%s %s %s where it is still mapped for %s", later, verbOf(f.Later), memory, purpose)
	case races.NeverUnmapped:
		text = fmt.Sprintf("%s maps %s, and nothing unmaps it", later, memory)
	}
	return joined("; but ", text, doubts[f.Doubt])
}

func isWritingKernel(party races.Party) bool { return party.Writes && isLaunch(cl.Slot(party.Slot)) }

// remedyFor names the event that is missing.
func remedyFor(f *races.Finding) string {
	earlier, later := labelsOf(f)
	event := "the event of " + earlier
	if !f.Earlier.HasEvent {
		event += ", which the program did not ask for"
	}
	switch f.Kind {
	case races.Race:
		if f.Doubt == races.Definite && f.Earlier.Writes != f.Later.Writes && (isWritingKernel(f.Earlier) || isWritingKernel(f.Later)) {
			event += ". If the kernel only reads it, declare the argument const"
		}
		return "Missing from the wait list of " + later + ": " + event
	case races.ChangedUpload:
		return "Missing before the change: a wait for " + event
	case races.StillMapped:
		return "Missing before " + later + ": an unmap"
	}
	return ""
}
