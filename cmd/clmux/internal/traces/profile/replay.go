package profile

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	"clmux/cmd/clmux/internal/traces/tracereader"
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

// These bound the memory that a report takes.
const (
	maxCallsInProgress    = 10_000
	maxListed             = 10_000 // of builds, problems and devices
	maxModules            = 1024
	maxKernels            = 50_000
	maxKernelArgs         = 1024 // for one kernel
	maxTotalKernelArgs    = 1_000_000
	maxPendingCommands    = 400_000
	maxLiveObjects        = 400_000
	releasedPerGeneration = 100_000 // at least this many released objects are remembered
)

// replay holds the state that is rebuilt from one process's records.
type replay struct {
	report    *Report
	process   *Process
	wordSize  int
	listeners []Listener

	inProgress map[uint32]*Call
	freeCalls  []*Call
	// earlyReturns holds the return records that were read before their call records, which can happen with a coarse
	// clock.
	earlyReturns map[uint32]*tracereader.Record

	objects  objects
	commands map[uint32]pendingCommand
	devices  map[uint64]*Device
	queues   int
	modules  []module
	// failed maps the ID of a problem's first failed call to the problem, since the answers that explain it come in
	// later records.
	failed map[uint32]*Problem
	abort  abort
}

// abort describes the latest call that set a user event to an error status.
type abort struct {
	status cl.Status
	caller uint64
}

func newReplay(report *Report, process *Process, wordSize int, listeners []Listener) *replay {
	return &replay{
		report: report, process: process, wordSize: wordSize, listeners: listeners,
		inProgress: map[uint32]*Call{}, earlyReturns: map[uint32]*tracereader.Record{}, objects: newObjects(),
		commands: map[uint32]pendingCommand{}, devices: map[uint64]*Device{}, failed: map[uint32]*Problem{},
	}
}

func (r *replay) handleRecord(record *tracereader.Record) {
	r.process.Length = max(r.process.Length, record.Time)
	switch words := record.Words; record.Kind {
	case tracefile.Return:
		r.end(record)
	case tracefile.Command:
		r.endCommand(words)
	case tracefile.Answer:
		r.recordAnswer(uint32(words[tracefile.ID]), words[tracefile.AnswerObject], words[tracefile.AnswerQuery], record.Piece(0))
	case tracefile.Module:
		if len(r.modules) < maxModules {
			r.modules = append(r.modules, module{
				words[tracefile.ModuleStart], words[tracefile.ModuleEnd], words[tracefile.ModuleOffset],
				string(record.Piece(0)), r.process.Start.Add(record.Time),
			})
		}
	default:
		r.begin(record)
	}
}

func (r *replay) newCall() *Call {
	if last := len(r.freeCalls) - 1; last >= 0 {
		call := r.freeCalls[last]
		r.freeCalls, call.Data = r.freeCalls[:last], [cl.MaxParams][]byte{}
		call.storage, call.releasedArgs, call.HasReturned, call.Status, call.Value = call.storage[:0], call.releasedArgs[:0], false, cl.Success, 0
		return call
	}
	call := &Call{replay: r}
	call.Call = calltext.Call{Args: &call.args, WordSize: r.wordSize, MostItems: tracefile.MaxData, NameOf: r.nameOf}
	return call
}

func (r *replay) begin(record *tracereader.Record) {
	call, words := r.newCall(), record.Words
	call.Slot, call.Begin, call.caller = cl.Slot(record.Kind), record.Time, r.userFrame(words[tracefile.CallCaller], record.Piece(tracefile.FramesPiece))
	call.ID, call.Thread = uint32(words[tracefile.ID]), uint32(words[tracefile.CallThread])
	copy(call.args[:], words[tracefile.CallArgs:])
	call.copyData(record)
	r.process.Calls++
	r.report.functions[call.Slot].Count++
	if len(r.inProgress) == maxCallsInProgress {
		r.flushCallsInProgress()
	}
	r.inProgress[call.ID] = call
	r.trackArguments(call)
	if len(r.earlyReturns) > 0 {
		if early := r.earlyReturns[call.ID]; early != nil {
			delete(r.earlyReturns, call.ID)
			r.end(early)
		}
	}
}

func (r *replay) end(record *tracereader.Record) {
	words := record.Words
	call := r.inProgress[uint32(words[tracefile.ID])]
	if call == nil {
		r.saveEarlyReturn(*record)
		return
	}
	delete(r.inProgress, call.ID)
	call.End, call.HasReturned = max(record.Time, call.Begin), true
	call.Status, call.Value = cl.Status(words[tracefile.ReturnStatus]), words[tracefile.ReturnValue]
	call.caller = r.userFrame(call.caller, record.Piece(tracefile.FramesPiece))
	call.copyData(record)
	timing := &r.report.functions[call.Slot]
	timing.Timed, timing.Total = timing.Timed+1, timing.Total+call.End-call.Begin

	r.reportUsesAfterRelease(call)
	r.trackResults(call)
	if call.Function().Builds {
		r.addBuild(call)
	}
	if call.Status != cl.Success || call.Slot == cl.SVMAlloc && call.Value == 0 {
		r.addFailure(call)
	} else if call.Function().EventAt != 0 {
		r.addCommand(call, tracefile.Timing(words[tracefile.ReturnTiming]) == tracefile.Awaited)
	}
	for _, listener := range r.listeners {
		listener.Call(call)
	}
	r.freeCalls = append(r.freeCalls, call)
}

func (r *replay) saveEarlyReturn(record tracereader.Record) {
	if len(r.earlyReturns) < maxCallsInProgress {
		record.Words = new(*record.Words)
		for i := range record.Data {
			record.Data[i] = bytes.Clone(record.Piece(i))
		}
		r.earlyReturns[uint32(record.Words[tracefile.ID])] = &record
	}
}

func (r *replay) addBuild(call *Call) {
	if len(r.report.Builds) == maxListed {
		return
	}
	build := &Build{Function: call.Slot.String(), Took: call.End - call.Begin, Options: cString(call.data("options")), Caller: call.Caller()}
	r.report.Builds = append(r.report.Builds, build)
	r.objects.detailOf(cl.ProgramClass, cmp.Or(call.arg("program"), call.Value)).build = build
}

// recordAnswer stores the driver's answer to a query that the recorder made after a call.
func (r *replay) recordAnswer(id uint32, object, query uint64, answer []byte) {
	if failure := r.failed[id]; failure != nil {
		failure.recordAnswer(query, answer)
		return
	}
	switch number := calltext.Number(answer, min(len(answer), 8), 0); query {
	case cl.KernelFunctionName:
		r.nameKernel(object, cString(answer))
	case cl.MemSize:
		r.objects.resize(object, number)
	case cl.ImageElementSize:
		r.objects.detailOf(cl.MemClass, object).elementSize = number
	case cl.ContextDevices:
		r.objects.detailOf(cl.ContextClass, object).device = r.device(calltext.Number(answer, r.wordSize, 0))
	default:
		r.device(object).recordAnswer(query, answer, r.wordSize)
	}
}

// flushCallsInProgress reports the calls in progress as never having returned, and forgets them. In a trace that is cut
// short they may have returned, so they are not reported as problems.
func (r *replay) flushCallsInProgress() {
	pending := sync.OnceValue(r.describePendingCommands)
	for _, call := range slices.SortedFunc(maps.Values(r.inProgress), func(a, b *Call) int { return cmp.Or(cmp.Compare(a.Begin, b.Begin), cmp.Compare(a.ID, b.ID)) }) {
		call.End = r.process.Length
		if r.process.CutShort == "" {
			r.reportUsesAfterRelease(call)
			r.addUnreturned(call, pending())
		}
		for _, listener := range r.listeners {
			listener.Call(call)
		}
	}
	clear(r.inProgress)
}

func (r *replay) finish() {
	r.flushCallsInProgress()
	if r.process.CutShort == "" {
		r.addLeaks()
		r.addAborted()
	}
	r.finishDevices()
}
