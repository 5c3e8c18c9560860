package profile

import (
	"maps"
	"slices"

	"clmux/internal/cl"
)

// heldQuery is a query that failed since it came too early or had too little room. If it later succeeds, the program
// was polling or growing its buffer, which is no mistake.
type heldQuery struct {
	query uint64
	*failure
}

// holdQuery puts off counting a failed query that the program may try again, and reports whether it did.
func (r *replay) holdQuery(call *Call) bool {
	if call.refusal != "" || !hasTooLittleRoom(call) && (call.Status != cl.ProfilingInfoNotAvailable || !r.timesMayCome(call)) {
		return false
	}
	const maxPerObject = 16
	object := call.args[0]
	held := r.heldQueries[object]
	if i := slices.IndexFunc(held, func(h heldQuery) bool {
		return h.query == call.Query() && h.caller == call.caller && h.status == call.Status
	}); i >= 0 {
		held[i].count++
		return true
	}
	if len(held) == maxPerObject || r.heldCount == maxHeldQueries {
		return false
	}
	f := r.newFailure(call)
	f.explain = known(r.explainCall(call))
	f.outliveCall()
	r.heldQueries[object], r.heldCount = append(held, heldQuery{call.Query(), f}), r.heldCount+1
	return true
}

// countHeld counts the held queries of an object. Those that wasRetried picks are refusals. The rest are failures if
// isLastChance, and otherwise stay.
func (r *replay) countHeld(object uint64, isLastChance bool, wasRetried func(heldQuery) bool) {
	held := slices.DeleteFunc(r.heldQueries[object], func(h heldQuery) bool {
		if wasRetried(h) {
			h.list = &r.report.Refusals
		} else if !isLastChance {
			return false
		}
		r.countFailure(h.failure)
		r.heldCount--
		return true
	})
	if len(held) == 0 {
		delete(r.heldQueries, object)
	} else {
		r.heldQueries[object] = held
	}
}

func (r *replay) queryWasAnswered(call *Call) {
	if r.heldCount > 0 && call.arg("param_value") != 0 {
		r.countHeld(call.args[0], false, func(h heldQuery) bool { return h.query == call.Query() })
	}
}

// eventWasReleased settles an event's queries. A callback may yet ask for its times.
func (r *replay) eventWasReleased(event uint64, hasCallback bool) {
	if r.heldCount > 0 && !hasCallback {
		r.countHeld(event, true, func(heldQuery) bool { return false })
	}
}

func (r *replay) finishHeldQueries() {
	mayStillPoll := r.process.Stage != exited || r.process.CutShort != ""
	for _, object := range slices.Sorted(maps.Keys(r.heldQueries)) {
		r.countHeld(object, true, func(h heldQuery) bool { return mayStillPoll && h.status == cl.ProfilingInfoNotAvailable })
	}
}
