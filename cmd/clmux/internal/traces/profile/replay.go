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
	mostCallsUnderWay = 10_000
	mostListed        = 10_000 // of builds, problems and devices
	mostModules       = 1024
	mostKernels       = 50_000
	mostArgs          = 1024 // of one kernel
	mostArgsInAll     = 1_000_000
	mostCommands      = 400_000 // that have not ended
	mostObjects       = 400_000 // that are alive
	mostReleased      = 100_000 // are sure to be remembered
)

// replay follows one process.
type replay struct {
	report    *Report
	process   *Process
	wordSize  int
	listeners []Listener

	underWay map[uint32]*Call
	spare    []*Call
	// early holds the returns that came before their calls, which a coarse clock allows.
	early map[uint32]*tracereader.Record

	objects  objects
	commands map[uint32]pendingCommand
	devices  map[uint64]*Device
	queues   int
	modules  []module
	// failed holds the first call of each failure, since answers to explain it follow.
	failed map[uint32]*Problem
	abort  abort
}

// abort is the last time that the program gave a user event an error.
type abort struct {
	status cl.Status
	caller uint64
}

func newReplay(report *Report, process *Process, wordSize int, listeners []Listener) *replay {
	return &replay{
		report: report, process: process, wordSize: wordSize, listeners: listeners,
		underWay: map[uint32]*Call{}, early: map[uint32]*tracereader.Record{}, objects: newObjects(),
		commands: map[uint32]pendingCommand{}, devices: map[uint64]*Device{}, failed: map[uint32]*Problem{},
	}
}

func (r *replay) take(record *tracereader.Record) {
	r.process.Length = max(r.process.Length, record.Time)
	switch words := record.Words; record.Kind {
	case tracefile.Return:
		r.end(record)
	case tracefile.Command:
		r.endCommand(words)
	case tracefile.Answer:
		r.learn(uint32(words[tracefile.ID]), words[tracefile.AnswerObject], words[tracefile.AnswerQuery], record.Piece(0))
	case tracefile.Module:
		if len(r.modules) < mostModules {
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
	if last := len(r.spare) - 1; last >= 0 {
		call := r.spare[last]
		r.spare, call.Data = r.spare[:last], [cl.MaxParams][]byte{}
		call.storage, call.suspects, call.HasReturned, call.Status, call.Value = call.storage[:0], call.suspects[:0], false, cl.Success, 0
		return call
	}
	call := &Call{replay: r}
	call.Call = calltext.Call{Args: &call.args, WordSize: r.wordSize, MostItems: tracefile.MaxData, NameOf: r.nameOf}
	return call
}

func (r *replay) begin(record *tracereader.Record) {
	call, words := r.newCall(), record.Words
	call.Slot, call.Begin, call.caller = cl.Slot(record.Kind), record.Time, words[tracefile.CallCaller]
	call.ID, call.Thread = uint32(words[tracefile.ID]), uint32(words[tracefile.CallThread])
	copy(call.args[:], words[tracefile.CallArgs:])
	call.keep(record)
	r.process.Calls++
	r.report.functions[call.Slot].Count++
	if len(r.underWay) == mostCallsUnderWay {
		r.abandonCalls()
	}
	r.underWay[call.ID] = call
	r.useObjects(call)
	if len(r.early) > 0 {
		if early := r.early[call.ID]; early != nil {
			delete(r.early, call.ID)
			r.end(early)
		}
	}
}

func (r *replay) end(record *tracereader.Record) {
	words := record.Words
	call := r.underWay[uint32(words[tracefile.ID])]
	if call == nil {
		r.keepEarly(*record)
		return
	}
	delete(r.underWay, call.ID)
	call.End, call.HasReturned = max(record.Time, call.Begin), true
	call.Status, call.Value = cl.Status(words[tracefile.ReturnStatus]), words[tracefile.ReturnValue]
	call.keep(record)
	timing := &r.report.functions[call.Slot]
	timing.Timed, timing.Total = timing.Timed+1, timing.Total+call.End-call.Begin

	r.judgeSuspects(call)
	r.makeObjects(call)
	if call.Function().Builds {
		r.addBuild(call)
	}
	if call.Status != cl.Success || call.Slot == cl.SVMAlloc && call.Value == 0 {
		r.addFailure(call)
	} else if call.Function().EventAt != 0 {
		r.addCommand(call, words[tracefile.ReturnAwaitsCommand] != 0)
	}
	for _, listener := range r.listeners {
		listener.Call(call)
	}
	r.spare = append(r.spare, call)
}

func (r *replay) keepEarly(record tracereader.Record) {
	if len(r.early) < mostCallsUnderWay {
		record.Words = new(*record.Words)
		for i := range record.Data {
			record.Data[i] = bytes.Clone(record.Piece(i))
		}
		r.early[uint32(record.Words[tracefile.ID])] = &record
	}
}

func (r *replay) addBuild(call *Call) {
	if len(r.report.Builds) == mostListed {
		return
	}
	build := &Build{Function: call.Slot.String(), Took: call.End - call.Begin, Options: cString(call.data("options")), Caller: call.Caller()}
	r.report.Builds = append(r.report.Builds, build)
	r.objects.detailOf(cl.ProgramClass, cmp.Or(call.arg("program"), call.Value)).build = build
}

// learn takes what the recorder asked the driver after a call.
func (r *replay) learn(id uint32, object, query uint64, answer []byte) {
	if failure := r.failed[id]; failure != nil {
		failure.learn(query, answer)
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
		r.device(object).learn(query, answer, r.wordSize)
	}
}

// abandonCalls ends the calls that are under way. In a trace that is cut short, they may have returned.
func (r *replay) abandonCalls() {
	unended := sync.OnceValue(r.unendedCommands)
	for _, call := range slices.SortedFunc(maps.Values(r.underWay), func(a, b *Call) int { return cmp.Or(cmp.Compare(a.Begin, b.Begin), cmp.Compare(a.ID, b.ID)) }) {
		call.End = r.process.Length
		if r.process.CutShort == "" {
			r.judgeSuspects(call)
			r.addUnreturned(call, unended())
		}
		for _, listener := range r.listeners {
			listener.Call(call)
		}
	}
	clear(r.underWay)
}

func (r *replay) finish() {
	r.abandonCalls()
	if r.process.CutShort == "" {
		r.addLeaks()
		r.addAborted()
	}
	r.finishDevices()
}
