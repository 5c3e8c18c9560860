package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

func (r *replay) addLeaks() {
	totals := r.objects.untracked
	maps.DeleteFunc(totals, func(from origin, _ total) bool { return r.objects.releasedUntracked[from.class] })
	for _, leaked := range totals {
		r.process.Untracked -= leaked.count
	}
	for class, alive := range r.objects.alive {
		for _, object := range alive {
			from := origin{cl.Class(class), object.slot, object.caller}
			totals[from] = totals[from].plus(object.size)
		}
	}
	for _, from := range slices.SortedFunc(maps.Keys(totals), func(a, b origin) int { return cmp.Or(cmp.Compare(a.caller, b.caller), cmp.Compare(a.slot, b.slot)) }) {
		slot := cl.Slot(from.slot)
		leak, _ := r.countProblem(&r.report.Leaks, slot, from.caller, "", totals[from].count)
		leak.Type, leak.Bytes = typeMadeBy(slot, from.class), leak.Bytes+totals[from].bytes
	}
}

func describeLeaks(leaks []*Problem) {
	for _, leak := range leaks {
		if leak.Message = ui.Count(int(leak.Count), leak.Type); leak.Bytes > 0 {
			leak.Message += " of " + Size(leak.Bytes)
		}
		if leak.Count > 1 && leak.Bytes > 0 {
			leak.Message += " in all"
		}
		leak.Message += ", from " + leak.Function
	}
}

func typeMadeBy(slot cl.Slot, class cl.Class) string {
	for _, kind := range []string{"SubBuffer", "Buffer", "Image", "Pipe"} {
		if class == cl.MemClass && strings.Contains(slot.String(), kind) {
			return strings.ToLower(strings.Replace(kind, "Sub", "sub-", 1))
		}
	}
	return classNames[class]
}
