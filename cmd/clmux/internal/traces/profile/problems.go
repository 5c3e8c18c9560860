package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// Problem is one thing that went wrong at one place, however often. Its text describes the first time.
type Problem struct {
	// Function is the one that failed, never returned, used a released object, or made the objects that leaked.
	Function string `json:"function"`
	Error    string `json:"error,omitempty"`
	Type     string `json:"type,omitempty"` // of the object
	Count    int64  `json:"count"`
	Bytes    uint64 `json:"bytes,omitempty"`
	Message  string `json:"message"`
	// Call is the function with its arguments.
	Call       string  `json:"call,omitempty"`
	Process    int     `json:"pid"`
	Thread     uint32  `json:"thread,omitempty"`
	Caller     Caller  `json:"caller"`
	ReleasedBy *Caller `json:"released_by,omitempty"`

	failure *failure
}

type problemKey struct {
	list   *ui.List[*Problem]
	slot   cl.Slot
	caller Caller
	detail string
}

// tally counts a problem, and returns it if it is the first of its kind.
func (r *replay) tally(list *ui.List[*Problem], slot cl.Slot, caller uint64, detail string, count int64, bytes uint64) *Problem {
	k := problemKey{list, slot, r.callerAt(caller), detail}
	if len(*list) >= mostListed && r.report.problems[k] == nil {
		k.caller, k.detail = Caller{}, ""
	}
	problem, isKnown := r.report.problems[k]
	if !isKnown {
		problem = &Problem{Function: slot.String(), Process: r.process.ID, Caller: k.caller}
		r.report.problems[k], *list = problem, append(*list, problem)
	}
	if problem.Count, problem.Bytes = problem.Count+count, problem.Bytes+bytes; isKnown {
		return nil
	}
	return problem
}

func (r *replay) tallyCall(list *ui.List[*Problem], call *Call, detail string) *Problem {
	problem := r.tally(list, call.Slot, call.caller, detail, 1, 0)
	if problem != nil {
		problem.Call, problem.Thread = call.String(), call.Thread
	}
	return problem
}

// suspect is a released object that a call names.
type suspect struct {
	key
	object
	role string
	// mayBeNew is set if the handle may already be that of an object whose making is not, or not yet, in the trace.
	mayBeNew bool
}

func (r *replay) check(call *Call, k key, role string) {
	o := &r.objects
	if _, isAlive := o.alive[k.class][k.handle]; isAlive {
		return
	}
	gone, isReleased := o.findReleased(k)
	if isReleased && !gone.mayBeNamed && !slices.ContainsFunc(call.suspects, func(s suspect) bool { return s.key == k }) {
		call.suspects = append(call.suspects, suspect{k, gone, role, o.madeElsewhere[k.class] || o.beingMade[k.class] > 0})
	}
}

// checkKernelArgs finds the memory that was released after it was set, which does not retain it.
func (r *replay) checkKernelArgs(call *Call) {
	for index, arg := range r.objects.find(cl.KernelClass, call.args[1]).args {
		if _, isAlive := r.objects.alive[cl.MemClass][arg.memory]; arg.memory != 0 && !isAlive {
			r.check(call, key{cl.MemClass, arg.memory}, fmt.Sprintf("argument %d of %s", index, r.kernelLabel(call)))
		}
	}
}

func (r *replay) kernelLabel(call *Call) string {
	handle := call.arg("kernel")
	return "kernel " + cmp.Or(r.nameOf(cl.KernelClass, handle), fmt.Sprintf("%#x", handle))
}

func (r *replay) judgeSuspects(call *Call) {
	for _, s := range call.suspects {
		_, isAliveNow := r.objects.alive[s.class][s.handle]
		if call.HasReturned && call.Status == cl.Success && (s.mayBeNew || isAliveNow && call.Function().Makes != s.class && s.class != cl.EventClass) {
			continue
		}
		if problem := r.tallyCall(&r.report.UsesAfterRelease, call, s.role); problem != nil {
			problem.Type, problem.ReleasedBy = classNames[s.class], new(r.callerAt(s.caller))
			problem.Message = fmt.Sprintf("%s was given a released %s as %s", problem.Function, problem.Type, s.role)
		}
	}
}

func (r *replay) addUnreturned(call *Call, unended string) {
	if problem := r.tallyCall(&r.report.Unreturned, call, ""); problem != nil {
		if problem.Message = fmt.Sprintf("%s, on thread %d, %s after the start", problem.Call, call.Thread, Duration(call.Begin)); unended != "" {
			problem.Message += ". Not seen to end: " + unended
		}
	}
}

// unendedCommands names a few of them.
func (r *replay) unendedCommands() string {
	const mostNamed = 3
	set := map[string]bool{}
	for _, command := range r.commands {
		set[command.label()] = true
	}
	names := slices.Sorted(maps.Keys(set))
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "others")
	}
	return ui.And(names)
}

// addAborted is for drivers that call no callback for a command that a user event has ended.
func (r *replay) addAborted() {
	if r.abort.status == cl.Success || len(r.commands) == 0 {
		return
	}
	if problem := r.tally(&r.report.Failures, cl.SetUserEventStatus, r.abort.caller, "aborted", 1, 0); problem != nil {
		problem.Error = r.abort.status.String()
		problem.Message = fmt.Sprintf("a user event was set to %s. Not seen to end: %s", problem.Error, r.unendedCommands())
	}
}

func (r *replay) addLeaks() {
	totals := r.objects.unfollowed
	maps.DeleteFunc(totals, func(from origin, _ total) bool { return r.objects.releasesUnfollowed[from.class] })
	for _, leaked := range totals {
		r.process.Unfollowed -= leaked.count
	}
	for class, alive := range r.objects.alive {
		for _, object := range alive {
			from := origin{cl.Class(class), object.slot, object.caller}
			totals[from] = totals[from].plus(object.size)
		}
	}
	for _, from := range slices.SortedFunc(maps.Keys(totals), func(a, b origin) int { return cmp.Or(cmp.Compare(a.caller, b.caller), cmp.Compare(a.slot, b.slot)) }) {
		slot := cl.Slot(from.slot)
		if problem := r.tally(&r.report.Leaks, slot, from.caller, "", totals[from].count, totals[from].bytes); problem != nil {
			problem.Type = typeMadeBy(slot, from.class)
		}
	}
	for _, leak := range r.report.Leaks {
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
