package profile

import (
	"cmp"
	"maps"
	"slices"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// cause is why a call went wrong. text says it with this call's numbers. kind says it without any that can vary, so
// that it is true of all the calls that share a row.
type cause struct{ kind, text string }

func fixedCause(text string) cause { return cause{text, text} }

// explanation is what is known of a failed call.
type explanation struct {
	// subject is what the call was about, and details holds its numbers, which begin with a comma.
	subject, details string
	cause
	sourceLine *SourceLine
	build      *BuildText
	// namesNoError is set if the cause says only that a build's log has none.
	namesNoError bool
}

// failure is a failed call that has not been counted yet.
type failure struct {
	list          *ui.List[*Problem]
	slot          cl.Slot
	status        cl.Status
	id, thread    uint32
	caller        uint64
	count         int64
	argumentsHash uint64
	call          func() string
	// explain is called once the answers are complete, so it must not depend on the state of the replay.
	explain func(answers) explanation
	answers answers
	// These are what the library said of the call.
	refusal, hint string
}

func (r *replay) newFailure(call *Call) *failure {
	return &failure{
		list: &r.report.Failures, slot: call.Slot, status: call.Status, id: call.ID, thread: call.Thread, caller: call.caller,
		count: 1, argumentsHash: call.argumentsHash(), call: call.String, refusal: call.refusal,
	}
}

// outliveCall lets the failure be counted after its Call has been reused.
func (f *failure) outliveCall() {
	text := f.call()
	f.call = func() string { return text }
}

func known(e explanation) func(answers) explanation { return func(answers) explanation { return e } }

func (r *replay) addFailure(call *Call) {
	// A thread's answers come before its next call, so those of its previous failure are complete.
	r.countAwaitingAnswers(call.Thread)
	if r.holdQuery(call) {
		return
	}
	f := r.newFailure(call)
	switch {
	case isLaunch(call.Slot):
		f.explain = r.explainLaunch(call)
	case call.Slot == cl.SetKernelArg:
		f.explain = r.explainArgument(call)
	case call.Function().Builds:
		f.explain = r.explainBuild(call)
	default:
		if r.isRefusal(call) {
			f.list = &r.report.Refusals
		}
		f.explain = known(r.explainCall(call))
		r.countFailure(f)
		return
	}
	if len(r.awaitingAnswers) == maxCallsInProgress {
		r.countAllAwaitingAnswers()
	}
	f.outliveCall()
	r.awaitingAnswers[f.id], r.latestFailure[f.thread] = f, f
}

func (r *replay) countAwaitingAnswers(thread uint32) {
	if f := r.latestFailure[thread]; f != nil {
		delete(r.latestFailure, thread)
		delete(r.awaitingAnswers, f.id)
		r.answerBytes -= f.answers.bytes()
		r.countFailure(f)
	}
}

func (r *replay) countAllAwaitingAnswers() {
	for _, thread := range slices.Sorted(maps.Keys(r.latestFailure)) {
		r.countAwaitingAnswers(thread)
	}
}

func (r *replay) countFailure(f *failure) {
	e, status := f.explain(f.answers), "NULL"
	if f.status != cl.Success {
		status = f.status.String()
	}
	head := f.slot.String() + " gave " + status
	if f.slot == cl.SVMFree {
		head, status = "clSVMFree did nothing", ""
	}
	reason := f.refusal
	if e.build != nil && isAboutOtherCall(reason, f.slot) {
		reason = ""
	}
	// The reason replaces a guess at the cause, but not a compiler's error.
	if reason != "" && (e.build == nil || e.namesNoError) {
		e.cause = cause{}
	}
	messageWith := func(reason string) string { return joined(": ", head, joined("; ", e.subject, reason, e.kind)) }
	more := struct {
		hint string
		line SourceLine
	}{hint: f.hint}
	if e.sourceLine != nil {
		more.line = *e.sourceLine
	}
	problem, isNew := r.countIn(problemKey{f.list, f.slot, r.callerAt(f.caller), messageWith(withoutNumbers(reason)), more}, f.count)
	if isNew {
		problem.Error, problem.Call, problem.Thread, problem.argumentsHash = status, f.call(), f.thread, f.argumentsHash
		problem.SourceLine, problem.Hint, problem.build = e.sourceLine, f.hint, r.report.keepBuildText(e.build)
		problem.reason = reason
	}
	if problem.reason != "" && (isNew || problem.reason != reason) {
		problem.reason = commonReason(problem.reason, reason)
		problem.Message = messageWith(problem.reason)
	}
	switch {
	case e.subject != "" || reason != "" || e.text != "":
		problem.setExample(isNew, head+": "+joined("; ", e.subject+e.details, reason, e.text))
	case isNew:
		problem.First = problem.Call + " gave " + status
	default:
		problem.varies = problem.varies || problem.argumentsHash != f.argumentsHash
	}
}

// explainCall explains a failure that needs no answers.
func (r *replay) explainCall(call *Call) (e explanation) {
	if call.arg("kernel") != 0 {
		e.subject = r.kernelLabel(call)
	}
	if query := cl.Constants.Find(call.Query()); query != nil && call.Function().QueryAt != 0 {
		e.subject = query.Name()
	}
	if name := cString(call.data("kernel_name")); call.Status == cl.InvalidKernelName && name != "" {
		e.cause = fixedCause("the program has no kernel named " + name)
	} else {
		e.cause = cmp.Or(r.queryCause(call), r.sizeCause(call), r.imageCause(call), r.handleCause(call))
	}
	return e
}
