package profile

import (
	"cmp"
	"maps"
	"slices"

	"clmux/internal/cl"
)

// CallSite adds up the host time of the calls to one function from one place.
type CallSite struct {
	Function string `json:"function"`
	Caller   Caller `json:"caller"`
	Times
}

// site is a CallSite within one process.
type site struct {
	address uint64
	slot    cl.Slot
}

type callSiteKey struct {
	caller Caller
	slot   cl.Slot
}

// hostTimes holds the times of one process's call sites.
type hostTimes struct {
	bySite map[site]*Times
	// latest saves a look-up in bySite when a function is called from the same place as before.
	latest [cl.SlotCount]struct {
		address uint64
		times   *Times
	}
}

func (r *replay) addHostTime(call *Call) {
	took := call.End - call.Begin
	r.report.functions[call.Slot].addDuration(took)
	h := &r.hostTimes
	latest := &h.latest[call.Slot]
	if latest.times == nil || latest.address != call.caller {
		from := site{call.caller, call.Slot}
		if latest.address, latest.times = from.address, h.bySite[from]; latest.times == nil {
			if len(h.bySite) == maxListed {
				return
			}
			latest.times = new(Times)
			h.bySite[from] = latest.times
		}
	}
	latest.times.Count++
	latest.times.addDuration(took)
}

func (r *replay) finishCallSites() {
	for _, from := range slices.SortedFunc(maps.Keys(r.hostTimes.bySite), func(a, b site) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(a.slot, b.slot))
	}) {
		caller := r.callerAt(from.address)
		k := callSiteKey{caller, from.slot}
		if caller.File != "" {
			k.caller.Offset = 0 // Inlining and unrolling give one line several addresses.
		}
		row := r.report.callSites[k]
		if row == nil {
			if len(r.report.Callers) == maxListed {
				continue
			}
			row = &CallSite{Function: from.slot.String(), Caller: caller}
			r.report.callSites[k], r.report.Callers = row, append(r.report.Callers, row)
		}
		row.merge(r.hostTimes.bySite[from])
	}
}
