package races

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"clmux/cmd/clmux/internal/traces/ordering"
)

// View is a memory object or an SVM allocation, which owns its mappings.
type View struct {
	Memory *Memory
	// Whole is the part of Memory that it has.
	Whole    Region
	mappings map[uint64]*mapping // by pointer
}

// mapping is a mapped region. If several have one pointer, an unmap does not say which it ends, so they share a mapping
// that claims only what all of them do.
type mapping struct {
	Access
	site    Site
	command ordering.Command
	since   time.Duration
	count   int64
}

// Map notes that the current command maps part of a view at a pointer.
func (d *Detector) Map(view *View, pointer uint64, access Access) {
	if access.Memory == nil || access.isEmpty() || d.neverRuns {
		return
	}
	d.Use(&access)
	m := view.mappings[pointer]
	switch {
	case m != nil:
		d.unlist(m)
		if m.Writes = m.Writes && access.Writes; !access.covers(m.Region) {
			m.Region = access.Region
		}
	case len(d.mapped) >= maxMappings:
		d.isIncomplete = true
		return
	default:
		m = &mapping{Access: access, site: d.sites[d.Index(d.command)], command: d.command, since: d.ended}
		if view.mappings == nil {
			view.mappings = map[uint64]*mapping{}
		}
		view.mappings[pointer], d.mapped[m] = m, true
	}
	m.count++
	list := itemsAt(&m.Memory.mappings, &place{Region: m.Region})
	*list = append(*list, m)
}

func (d *Detector) unlist(m *mapping) {
	removeAt(&m.Memory.mappings, &place{Region: m.Region}, m)
}

// Unmap notes that the current command ends a mapping. It then uses the region as the mapping did.
func (d *Detector) Unmap(view *View, pointer uint64) {
	m := view.mappings[pointer]
	if m == nil {
		return
	}
	if m.count--; m.count == 0 {
		d.unlist(m)
		delete(view.mappings, pointer)
		delete(d.mapped, m)
	}
	access := m.Access
	access.IsByPointer = true // Any conflict with another mapping was found when the later of them began.
	d.Use(&access)
}

func (d *Detector) checkMappings(access *Access) {
	visit(&access.Memory.mappings, access.start, access.End(), func(t *tree[*mapping]) bool {
		for _, m := range t.items {
			if !d.work.spend() {
				return false
			}
			// A call that began before the map's had returned may have been enqueued first.
			if !m.Writes && !access.Writes || m.since > d.began || d.NeverRuns(m.command) || !m.overlaps(access.Region, &d.work) {
				continue
			}
			why := doubtOf(&m.Access, access)
			if d.isHeld || d.IsHeld(m.command) {
				why = AwaitsUserEvent
			} else if d.command <= d.doubt.upTo {
				why = d.doubt.reason
			}
			d.addConflict(StillMapped, m.site, &m.Access, d.command, access, why)
		}
		return true
	})
}

// Release reports the mappings of a view that the program no longer holds.
func (d *Detector) Release(view *View) {
	if len(view.mappings) > 0 {
		d.abandon(slices.Collect(maps.Values(view.mappings)))
		view.mappings = nil
	}
}

// Exit reports the mappings that are left when the process exits.
func (d *Detector) Exit() { d.abandon(slices.Collect(maps.Keys(d.mapped))) }

func (d *Detector) abandon(mappings []*mapping) {
	slices.SortFunc(mappings, func(a, b *mapping) int { return cmp.Compare(a.command, b.command) })
	for _, m := range mappings {
		d.unlist(m)
		if delete(d.mapped, m); d.NeverRuns(m.command) {
			continue
		}
		f := d.findingFor(findingKey{Kind: NeverUnmapped, Later: Party{m.site, m.Writes, m.Knowledge}, Origin: m.Memory.Origin})
		if f.Count == 0 && m.IsRange() {
			f.Shared = m.Region
		}
		f.Count += m.count
	}
}
