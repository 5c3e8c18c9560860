// Package races finds commands that use the same memory with nothing to order them, and mistakes with mappings.
package races

import (
	"time"

	"clmux/cmd/clmux/internal/traces/ordering"
)

// These bound the memory that a Detector takes, and its time for each command.
const (
	MaxCommands = 1 << 14
	maxChains   = 32
	maxAccesses = 60_000
	maxHeld     = 50_000 // pairs of commands that await a user event
	maxMappings = 50_000
	uploadBits  = 12 // of the hash of an upload's pointer
	maxFindings = 10_000
	// Each access earns stepsPerAccess comparisons, and up to maxSteps can be saved up.
	stepsPerAccess, maxSteps = 2, 4_000_000
)

// Knowledge is how much is known of a command's use of a region.
type Knowledge uint8

// The degrees of knowledge.
const (
	// EveryByte is for a transfer, which uses the whole region.
	EveryByte Knowledge = iota
	// SomeBytes is for a kernel, which uses an unknown part of it.
	SomeBytes
	// UnknownAccess is for a kernel that may only read.
	UnknownAccess
	// UnknownPlace is for a command that may use other memory instead.
	UnknownPlace
)

// Access is a command's use of memory.
type Access struct {
	Memory *Memory
	Region
	Writes bool
	Knowledge
	// IsByPointer is set if the command uses the memory as the host does, and so may while it is mapped.
	IsByPointer bool
}

// Site is the call that enqueued a command. The Detector only compares it, and hands it back.
type Site struct {
	Caller   uint64
	Kernel   string
	Slot     uint8
	HasEvent bool
}

// Origin is the call that made some memory. It is zero for the host's.
type Origin struct {
	Caller uint64
	Slot   uint8
}

// Memory is the storage that a memory object shares with its sub-buffers and images, an SVM allocation, or the host's.
type Memory struct {
	Origin        Origin
	reads, writes accesses
	mappings      *tree[*mapping]
	isListed      bool
}

// budget keeps the time linear in the length of the trace, whatever it holds.
type budget struct {
	steps  int
	ranOut bool
}

func (b *budget) spend() bool {
	if b.steps == 0 {
		b.ranOut = true
		return false
	}
	b.steps--
	return true
}

// Detector checks the commands of one process.
type Detector struct {
	*ordering.Graph
	// Host is the memory that is not SVM.
	Host Memory

	sites []Site // by Index
	// The latest command that was given to Begin, and when its call began and returned.
	command           ordering.Command
	began, ended      time.Duration
	isHeld, neverRuns bool
	// predecessor is one command that it is known to follow.
	predecessor ordering.Command

	inUse       []*Memory
	accessCount int
	held        int
	work        budget
	mapped      map[*mapping]bool
	uploads     [1 << uploadBits]upload
	// mapTargets holds the host memory that maps fill. Those count as reads, so that they never race.
	mapTargets Memory

	findings      map[findingKey]*Finding
	doubt         doubt
	list          []*Finding
	latestFinding *Finding
	spare         Finding
	isIncomplete  bool
}

// New returns a Detector that has seen no command.
func New() *Detector { return newDetector(ordering.Limits{Commands: MaxCommands, Chains: maxChains}) }

func newDetector(limits ordering.Limits) *Detector {
	return &Detector{Graph: ordering.New(limits), work: budget{steps: maxSteps}, mapped: map[*mapping]bool{}, findings: map[findingKey]*Finding{}}
}

// Begin names the command that the next calls of Use, Map and Unmap are about, and says when its call began and returned.
func (d *Detector) Begin(command ordering.Command, site Site, began, ended time.Duration) {
	for len(d.sites) <= d.Index(command) {
		d.sites = append(d.sites, Site{})
	}
	d.sites[d.Index(command)], d.command, d.began, d.ended = site, command, began, ended
	d.isHeld, d.neverRuns, d.predecessor = d.IsHeld(command), d.NeverRuns(command), command
}

// Use checks an access of the current command against those of earlier ones, and remembers it.
func (d *Detector) Use(access *Access) {
	memory := access.Memory
	if memory == nil || access.isEmpty() || d.neverRuns {
		return
	}
	d.work.steps = min(d.work.steps+stepsPerAccess, maxSteps)
	if memory.mappings != nil && !access.IsByPointer {
		d.checkMappings(access)
	}
	d.check(&memory.writes, true, access)
	if access.Writes {
		d.check(&memory.reads, false, access)
		d.remember(&memory.writes, access)
	} else {
		d.remember(&memory.reads, access)
	}
	if !memory.isListed {
		memory.isListed, d.inUse = true, append(d.inUse, memory)
	}
	if d.accessCount > maxAccesses || len(d.inUse) > maxAccesses {
		d.sweep()
	}
}

func (d *Detector) check(earlier *accesses, theyWrite bool, access *Access) {
	if d.followsAll(earlier) {
		return
	}
	root := d.indexed(earlier)
	followsAll := *root == nil || (*root).end <= access.End() && (*root).first() >= access.start
	visit(root, access.start, access.End(), func(t *tree[ordering.Command]) bool {
		// Whatever races with an access that this write covers and follows races with this one too, and as surely.
		supersedes := access.Writes && !d.isHeld &&
			(access.Knowledge == EveryByte && access.covers(t.Region) || access.Knowledge <= t.knowledge && access.equals(&t.Region))
		for i := len(t.items) - 1; i >= 0; i-- {
			switch other := t.items[i]; {
			case d.HadEnded(other, d.began), supersedes && d.follows(other):
				t.items[i] = t.items[len(t.items)-1]
				t.items = t.items[:len(t.items)-1]
				d.accessCount--
			case !d.work.spend():
				followsAll = false
				return false
			case !d.follows(other):
				if followsAll = false; t.overlaps(access.Region, &d.work) {
					d.judge(&pair{other, d.command, Access{Region: t.Region, Writes: theyWrite, Knowledge: t.knowledge}, *access})
				}
			}
		}
		return true
	})
	if followsAll {
		earlier.last = d.command
	}
}

// follows reports whether the current command follows another. A kernel's buffers often have the same last user.
func (d *Detector) follows(other ordering.Command) bool {
	if other != d.predecessor && !d.Precedes(other, d.command) {
		return false
	}
	d.predecessor = other
	return true
}

// IsInUse reports whether a command that uses a view may not have ended by a time.
func (d *Detector) IsInUse(view *View, now time.Duration) bool {
	d.began = now
	return d.isPending(&view.Memory.reads, view.Whole) || d.isPending(&view.Memory.writes, view.Whole)
}

// forget drops the accesses to a range of memory.
func (d *Detector) forget(memory *Memory, region Region) {
	drop := func(t *tree[ordering.Command]) bool {
		d.accessCount, t.items = d.accessCount-len(t.items), nil
		return true
	}
	visit(d.indexed(&memory.reads), region.start, region.End(), drop)
	visit(d.indexed(&memory.writes), region.start, region.End(), drop)
}
