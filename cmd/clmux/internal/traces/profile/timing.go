package profile

import (
	"cmp"
	"slices"
	"time"
)

// Times adds up a set of calls or commands.
type Times struct {
	Count int64 `json:"count"`
	// Timed is how many of the Count have a known duration. The other figures include only those.
	Timed int64         `json:"timed"`
	Total time.Duration `json:"total_ns"`
	Mean  time.Duration `json:"mean_ns"`
	Least time.Duration `json:"min_ns"`
	Most  time.Duration `json:"max_ns"`
	Share float64       `json:"share"` // of the list's total
}

// Timing adds up the calls of a function, or one kind of transfer.
type Timing struct {
	Name string `json:"name"`
	Times
	Bytes uint64  `json:"bytes,omitempty"`
	Rate  float64 `json:"bytes_per_second,omitempty"`
	// Unsized counts the transfers that Bytes leaves out, since the size of their image's elements is not known.
	Unsized int64 `json:"unsized,omitempty"`
}

func (t *Times) times() *Times { return t }

func (t *Times) isPartlyTimed() bool { return t.Timed > 0 && t.Timed < t.Count }

func (t *Times) addDuration(d time.Duration) {
	if t.Timed == 0 || d < t.Least {
		t.Least = d
	}
	t.Timed, t.Total, t.Most = t.Timed+1, t.Total+d, max(t.Most, d)
}

func (t *Times) merge(other *Times) {
	if other.Timed > 0 && (t.Timed == 0 || other.Least < t.Least) {
		t.Least = other.Least
	}
	t.Count, t.Timed, t.Total, t.Most = t.Count+other.Count, t.Timed+other.Timed, t.Total+other.Total, max(t.Most, other.Most)
}

// rank works out the means and shares, and sorts the rows with the longest first. Equal ones keep their order.
func rank[Row interface{ times() *Times }](rows []Row) {
	var all float64
	for _, row := range rows {
		all += float64(max(row.times().Total, 0))
	}
	for _, row := range rows {
		if t := row.times(); t.Total > 0 && t.Timed > 0 {
			t.Mean, t.Share = t.Total/time.Duration(t.Timed), float64(t.Total)/all
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.times().Total, a.times().Total), cmp.Compare(b.times().Count, a.times().Count))
	})
}
