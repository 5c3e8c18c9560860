package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// Problem is one kind of error with one cause at one call site, with a count.
type Problem struct {
	// Function is the one that failed, never returned, used a released object, or made the objects that leaked.
	Function string `json:"function"`
	Error    string `json:"error,omitempty"`
	Type     string `json:"type,omitempty"` // of the object
	Count    int64  `json:"count"`
	Bytes    uint64 `json:"bytes,omitempty"`
	// Message is true of every occurrence. If they differ in their details, First is the whole message of the first.
	Message string `json:"message"`
	First   string `json:"first,omitempty"`
	// Call, Process and Thread are those of the first occurrence. Call is the function with its arguments.
	Call       string  `json:"call,omitempty"`
	Process    int     `json:"pid"`
	Thread     uint32  `json:"thread,omitempty"`
	Caller     Caller  `json:"caller"`
	ReleasedBy *Caller `json:"released_by,omitempty"`
	// SourceLine is the line of kernel source that has a failed build's first error. Build is set by IncludeLogs.
	SourceLine *SourceLine `json:"source_line,omitempty"`
	Build      *BuildText  `json:"build,omitempty"`
	// Hint names a setting that makes a failed build succeed, or what is missing between two commands.
	Hint string `json:"hint,omitempty"`
	// These are for races and mappings.
	Kind   string       `json:"kind,omitempty"`
	Other  *OtherCall   `json:"other,omitempty"`
	Shared *SharedBytes `json:"range,omitempty"`

	build *BuildText
	// reason is why clmux refused the calls, without the numbers in which they differ.
	reason string
	// varies is set once an occurrence differs from First, or from the call whose arguments have the hash.
	varies        bool
	argumentsHash uint64
}

type problemKey struct {
	list    *ui.List[*Problem]
	slot    cl.Slot
	caller  Caller
	message string
	// more holds whatever else the row shows.
	more any
}

// countProblem counts occurrences in the row that has the message. isNew asks the caller to fill in the row.
func (r *replay) countProblem(list *ui.List[*Problem], slot cl.Slot, caller uint64, message string, count int64) (problem *Problem, isNew bool) {
	return r.countIn(problemKey{list, slot, r.callerAt(caller), message, nil}, count)
}

func (r *replay) countIn(k problemKey, count int64) (problem *Problem, isNew bool) {
	problem = r.report.problems[k]
	if isNew = problem == nil; isNew && len(*k.list) >= maxListed {
		k = problemKey{list: k.list, slot: k.slot, message: k.slot.String() + ", in more places or ways than the report lists"}
		problem, isNew = r.report.problems[k], false
	}
	if problem == nil {
		problem = &Problem{Function: k.slot.String(), Message: k.message, Process: r.process.ID, Caller: k.caller}
		r.report.problems[k], *k.list = problem, append(*k.list, problem)
	}
	problem.Count += count
	return problem, isNew
}

func (r *replay) countCallProblem(list *ui.List[*Problem], call *Call, message string) (problem *Problem, isNew bool) {
	if problem, isNew = r.countProblem(list, call.Slot, call.caller, message, 1); isNew {
		problem.Call, problem.Thread = call.String(), call.Thread
	}
	return problem, isNew
}

// setExample gives a row the whole message of an occurrence.
func (p *Problem) setExample(isFirst bool, message string) {
	if isFirst {
		p.First = message
	}
	p.varies = p.varies || message != p.First
}

func finishProblems(problems []*Problem) {
	for _, p := range problems {
		if !p.varies {
			p.Message, p.First = cmp.Or(p.First, p.Message), ""
		}
	}
}

func sortLargestFirst(problems []*Problem) {
	slices.SortStableFunc(problems, func(a, b *Problem) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Count, a.Count)) })
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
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
	if o.isAlive(k.class, k.handle) {
		return
	}
	gone, isReleased := o.findReleased(k)
	if isReleased && !gone.mayOutliveRelease && !slices.ContainsFunc(call.releasedArgs, func(s releasedArg) bool { return s.key == k }) {
		call.releasedArgs = append(call.releasedArgs, releasedArg{k, gone, role, r.extensions.creates[k.class] || o.creationsInProgress[k.class] > 0})
	}
	if !isReleased && r.extensions.creates[k.class] && k.handle != 0 && role != "arg_value" && o.creationsInProgress[k.class] == 0 && r.process.Untracked == 0 {
		call.hasUnknownHandle = true
	}
}

func (r *replay) reportUsesAfterRelease(call *Call) {
	for _, s := range call.releasedArgs {
		isAliveNow := r.objects.isAlive(s.class, s.handle)
		if call.HasReturned && call.Status == cl.Success && (s.mayBeReused || isAliveNow && call.Function().Makes != s.class && s.class != cl.EventClass) {
			continue
		}
		message, releasedBy := fmt.Sprintf("%s was given a released %s as %s", call.Slot, classNames[s.class], s.role), r.callerAt(s.caller)
		if problem, isNew := r.countIn(problemKey{&r.report.UsesAfterRelease, call.Slot, call.Caller(), message, releasedBy}, 1); isNew {
			problem.Call, problem.Thread, problem.Type, problem.ReleasedBy = call.String(), call.Thread, classNames[s.class], &releasedBy
		}
	}
}
