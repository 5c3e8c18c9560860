package races

import "clmux/cmd/clmux/internal/traces/ordering"

// Sample is a hash of the first bytes of an upload, as they were when it was enqueued.
type Sample struct{ Pointer, Size, Hash uint64 }

type upload struct {
	Sample
	command ordering.Command
}

// uploadAt returns the latest upload from a pointer, or one from another pointer with the same hash.
func (d *Detector) uploadAt(pointer uint64) *upload {
	const goldenRatio = 0x9E3779B97F4A7C15
	return &d.uploads[pointer*goldenRatio>>(64-uploadBits)]
}

// Upload notes what the current command uploads from host memory. If an earlier upload from there may be unfinished, the
// bytes must not have changed, even if a queue orders the two.
func (d *Detector) Upload(sample Sample) {
	earlier, region := d.uploadAt(sample.Pointer), Range(sample.Pointer, sample.Size)
	// The bytes need not be final while a command is to fill them, or until the program sets a user event.
	if d.isHeld || d.neverRuns || d.isPending(&d.Host.writes, region) || d.isPending(&d.mapTargets.reads, region) {
		*earlier = upload{}
		return
	}
	if earlier.Pointer == sample.Pointer && earlier.Size == sample.Size && earlier.Hash != sample.Hash && !d.HadEnded(earlier.command, d.began) {
		why, access := Definite, Access{Memory: &d.Host}
		if earlier.command <= d.doubt.upTo {
			why = d.doubt.reason
		}
		d.addConflict(ChangedUpload, d.sites[d.Index(earlier.command)], &access, d.command, &access, why)
	}
	*earlier = upload{sample, d.command}
}

// MapTo notes that the current command maps something to a range of host memory. The driver may have lent those
// addresses to an earlier mapping, so their earlier uses no longer count.
func (d *Detector) MapTo(region Region) {
	*d.uploadAt(region.start) = upload{}
	d.forget(&d.Host, region)
	d.Use(&Access{Memory: &d.mapTargets, Region: region})
}

// isPending reports whether a list has an access within a range by a command that may not have ended.
func (d *Detector) isPending(list *accesses, region Region) bool {
	return !list.isEmpty() && !visit(d.indexed(list), region.start, region.End(), func(t *tree[ordering.Command]) bool {
		for len(t.items) > 0 && d.HadEnded(t.items[len(t.items)-1], d.began) {
			t.items = t.items[:len(t.items)-1]
			d.accessCount--
		}
		return len(t.items) == 0
	})
}
