package races

import (
	"math"

	"clmux/cmd/clmux/internal/traces/ordering"
)

// Kind is a kind of mistake.
type Kind uint8

// The kinds.
const (
	// Race is for two commands that use the same bytes with nothing to order them.
	Race Kind = iota
	// ChangedUpload is for host memory that the program changed between two uploads, without waiting for the first.
	ChangedUpload
	// StillMapped is for a command on a mapped region. The earlier party is the mapping.
	StillMapped
	// NeverUnmapped is for a mapping that was not ended. It has only the later party.
	NeverUnmapped
)

// Doubt says why a finding is not definite.
type Doubt uint8

// The doubts.
const (
	Definite Doubt = iota
	RangeIsUnknown
	AccessIsUnknown
	PlaceIsUnknown
	AwaitsUserEvent
	// The rest say what the trace lacks.
	WaitListIsCut
	UnrecordedCalls
	SharedWithOthers
	TraceIsCut
)

// Party is one of a finding's two commands.
type Party struct {
	Site
	Writes bool
	Knowledge
}

type findingKey struct {
	Kind           Kind
	Earlier, Later Party
	Origin         Origin
	Doubt          Doubt
}

// Finding is one mistake between two call sites.
type Finding struct {
	findingKey
	// Count is how many of the later party's commands made it.
	Count int64
	// Shared holds the bytes that both used the first time. It is empty unless both used ranges.
	Shared Region

	latest ordering.Command
}

// doubt says that something which the trace lacks may order the commands up to a given one.
type doubt struct {
	upTo   ordering.Command
	reason Doubt
}

// DoubtEarlier notes that the commands so far may be ordered in a way that the trace does not show.
func (d *Detector) DoubtEarlier(reason Doubt) {
	if d.doubt.upTo < d.Latest() {
		d.doubt = doubt{d.Latest(), reason}
	}
}

// DoubtAll is DoubtEarlier for later commands too.
func (d *Detector) DoubtAll(reason Doubt) { d.doubt = doubt{math.MaxUint64, reason} }

// pair is two commands whose accesses overlap, and of which one writes.
type pair struct {
	earlier, later ordering.Command
	first, second  Access
}

func (d *Detector) judge(p *pair) {
	switch d.Relate(p.earlier, p.later) {
	case ordering.Ordered:
	case ordering.Unknown:
		d.isIncomplete = true
	case ordering.Undecided:
		d.hold(*p)
	case ordering.Unordered:
		why := doubtOf(&p.first, &p.second)
		if p.earlier <= d.doubt.upTo {
			why = d.doubt.reason
		}
		d.addConflict(Race, d.sites[d.Index(p.earlier)], &p.first, p.later, &p.second, why)
	}
}

// hold judges a pair again when a user event is set. If none ever is, one of the commands does not run.
func (d *Detector) hold(p pair) {
	if d.held == maxHeld {
		d.isIncomplete = true
		return
	}
	waiting := p.earlier
	if d.IsHeld(p.later) {
		waiting = p.later
	}
	d.held++
	d.WhenReleased(waiting, func() {
		d.held--
		d.judge(&p)
	})
}

// doubtOf says whether two accesses whose regions overlap are sure to share a byte. A kernel is sure to use one of the
// bytes of a transfer only if that covers all that the kernel can reach.
func doubtOf(a, b *Access) Doubt {
	if a.Knowledge > b.Knowledge {
		a, b = b, a
	}
	switch {
	case b.Knowledge == UnknownPlace:
		return PlaceIsUnknown
	case b.Knowledge == UnknownAccess:
		return AccessIsUnknown
	case b.Knowledge == SomeBytes && (a.Knowledge == SomeBytes || !a.covers(b.Region)):
		return RangeIsUnknown
	}
	return Definite
}

func (d *Detector) addConflict(kind Kind, site Site, first *Access, later ordering.Command, second *Access, why Doubt) {
	f := d.findingFor(findingKey{
		kind, Party{site, first.Writes, first.Knowledge}, Party{d.sites[d.Index(later)], second.Writes, second.Knowledge}, second.Memory.Origin, why,
	})
	if f.Count == 0 && first.IsRange() && second.IsRange() {
		start := max(first.start, second.start)
		f.Shared = Range(start, min(first.End(), second.End())-start)
	}
	if f.latest != later {
		f.latest = later
		f.Count++
	}
}

// findingFor returns a throwaway value beyond the limit.
func (d *Detector) findingFor(k findingKey) *Finding {
	f := d.latestFinding
	if f == nil || f.findingKey != k {
		f = d.findings[k]
	}
	if f != nil {
		d.latestFinding = f
		return f
	}
	// Possible races get only half the room, so that they cannot crowd out a definite one.
	if len(d.list) >= maxFindings || k.Doubt != Definite && len(d.list) >= maxFindings/2 {
		d.isIncomplete = true
		return &d.spare
	}
	f = &Finding{findingKey: k}
	d.findings[k], d.list = f, append(d.list, f)
	return f
}

// Findings returns the findings in the order in which they were made. isComplete is false if a limit kept some commands
// from being compared.
func (d *Detector) Findings() (findings []*Finding, isComplete bool) {
	return d.list, !d.isIncomplete && !d.work.ranOut
}
