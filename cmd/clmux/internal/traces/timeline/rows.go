package timeline

import (
	"slices"
	"sort"
	"time"
)

// maxRows bounds the time that it takes to place a command.
const maxRows = 1024

// row is a track for some of a queue's commands. It knows where its last slice ends, on the host's clock and the device's.
type row struct {
	track     int64
	end       time.Duration
	deviceEnd uint64
}

// rows holds a queue's rows, sorted by deviceEnd.
type rows []row

// place finds a command's row and slice, calling newTrack if it adds a row. It takes the row that became free last. If
// commands come in the order of their ends, that needs only as many rows as there were commands running at once.
//
// Overlap is judged on the device's clock, since the offset to the host's changes from one command to the next.
func (r *rows) place(c *command, newTrack func() int64) (start point, length time.Duration) {
	index := r.countFreeAt(c.deviceStart) - 1
	if index < 0 {
		index = 0
		if len(*r) == 0 || !c.isInOrder && len(*r) < maxRows {
			*r = slices.Insert(*r, index, row{track: newTrack()})
		}
	}
	chosen := (*r)[index]
	// If no row is free and none may be added, the slice loses the part that overlaps.
	hidden := min(max(chosen.deviceEnd, c.deviceStart), c.deviceEnd) - c.deviceStart
	length = max(time.Duration(c.deviceEnd-c.deviceStart-hidden), 1)
	// A change of offset may put a command slightly before the end of the previous one.
	start = point{chosen.track, max(c.start+time.Duration(hidden), chosen.end)}

	chosen.end, chosen.deviceEnd = start.time+length, max(chosen.deviceEnd, c.deviceEnd)
	*r = slices.Delete(*r, index, index+1)
	*r = slices.Insert(*r, r.countFreeAt(chosen.deviceEnd), chosen)
	return start, length
}

func (r *rows) countFreeAt(deviceTime uint64) int {
	return sort.Search(len(*r), func(i int) bool { return (*r)[i].deviceEnd > deviceTime })
}
