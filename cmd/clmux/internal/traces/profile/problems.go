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

// Problem is one kind of error at one call site, with a count. Its text describes the first occurrence.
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

// countProblem counts an occurrence of a problem. It returns the Problem for the caller to fill in if this is the first
// occurrence, and otherwise nil.
func (r *replay) countProblem(list *ui.List[*Problem], slot cl.Slot, caller uint64, detail string, count int64, bytes uint64) *Problem {
	k := problemKey{list, slot, r.callerAt(caller), detail}
	if len(*list) >= maxListed && r.report.problems[k] == nil {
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

func (r *replay) countCallProblem(list *ui.List[*Problem], call *Call, detail string) *Problem {
	problem := r.countProblem(list, call.Slot, call.caller, detail, 1, 0)
	if problem != nil {
		problem.Call, problem.Thread = call.String(), call.Thread
	}
	return problem
}

// releasedArg is a released object that was passed to a call. Whether that was an error is decided when the call ends.
type releasedArg struct {
	key
	object
	role string
	// mayBeReused is set if the driver may have reused the handle for a new object whose creation is not, or not yet,
	// in the trace.
	mayBeReused bool
}

func (r *replay) checkNotReleased(call *Call, k key, role string) {
	o := &r.objects
	if _, isAlive := o.alive[k.class][k.handle]; isAlive {
		return
	}
	gone, isReleased := o.findReleased(k)
	if isReleased && !gone.mayOutliveRelease && !slices.ContainsFunc(call.releasedArgs, func(s releasedArg) bool { return s.key == k }) {
		call.releasedArgs = append(call.releasedArgs, releasedArg{k, gone, role, o.createdByExtension[k.class] || o.creationsInProgress[k.class] > 0})
	}
}

// checkKernelArgs finds memory objects that were released after clSetKernelArg, which does not retain them.
func (r *replay) checkKernelArgs(call *Call) {
	for index, arg := range r.objects.find(cl.KernelClass, call.args[1]).args {
		if _, isAlive := r.objects.alive[cl.MemClass][arg.memory]; arg.memory != 0 && !isAlive {
			r.checkNotReleased(call, key{cl.MemClass, arg.memory}, fmt.Sprintf("argument %d of %s", index, r.kernelLabel(call)))
		}
	}
}

func (r *replay) kernelLabel(call *Call) string {
	handle := call.arg("kernel")
	return "kernel " + cmp.Or(r.nameOf(cl.KernelClass, handle), fmt.Sprintf("%#x", handle))
}

func (r *replay) reportUsesAfterRelease(call *Call) {
	for _, s := range call.releasedArgs {
		_, isAliveNow := r.objects.alive[s.class][s.handle]
		if call.HasReturned && call.Status == cl.Success && (s.mayBeReused || isAliveNow && call.Function().Makes != s.class && s.class != cl.EventClass) {
			continue
		}
		if problem := r.countCallProblem(&r.report.UsesAfterRelease, call, s.role); problem != nil {
			problem.Type, problem.ReleasedBy = classNames[s.class], new(r.callerAt(s.caller))
			problem.Message = fmt.Sprintf("%s was given a released %s as %s", problem.Function, problem.Type, s.role)
		}
	}
}

func (r *replay) addUnreturned(call *Call, pending string) {
	if problem := r.countCallProblem(&r.report.Unreturned, call, ""); problem != nil {
		if problem.Message = fmt.Sprintf("%s, on thread %d, %s after the start", problem.Call, call.Thread, Duration(call.Begin)); pending != "" {
			problem.Message += ". Not seen to end: " + pending
		}
	}
}

// describePendingCommands names a few of the commands that were enqueued and have not finished.
func (r *replay) describePendingCommands() string {
	const maxNamed = 3
	set := map[string]bool{}
	for _, command := range r.commands {
		set[command.label()] = true
	}
	names := slices.Sorted(maps.Keys(set))
	if len(names) > maxNamed {
		names = append(names[:maxNamed], "others")
	}
	return ui.And(names)
}

// addAborted reports the commands that were still pending after the program set a user event to an error. Some drivers
// call no callback for such commands, so the trace has no record of their failure.
func (r *replay) addAborted() {
	if r.abort.status == cl.Success || len(r.commands) == 0 {
		return
	}
	if problem := r.countProblem(&r.report.Failures, cl.SetUserEventStatus, r.abort.caller, "aborted", 1, 0); problem != nil {
		problem.Error = r.abort.status.String()
		problem.Message = fmt.Sprintf("a user event was set to %s. Not seen to end: %s", problem.Error, r.describePendingCommands())
	}
}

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
		if problem := r.countProblem(&r.report.Leaks, slot, from.caller, "", totals[from].count, totals[from].bytes); problem != nil {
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
