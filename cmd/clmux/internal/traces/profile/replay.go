package profile

import (
	"bytes"

	"clmux/cmd/clmux/internal/traces/races"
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
	maxSizes              = 32 // for one kernel
	maxHeldQueries        = 50_000
	maxTextBytes          = 32 << 20 // of build logs and sources
	maxKernelArgs         = 1024     // for one kernel
	maxTotalKernelArgs    = 1_000_000
	maxPendingCommands    = 400_000
	maxLiveObjects        = 400_000
	releasedPerGeneration = 100_000 // at least this many released objects are remembered
)

// replay holds the state that is rebuilt from one process's records.
type replay struct {
	report            *Report
	process           *Process
	wordSize, version int
	listeners         []Listener

	inProgress map[uint32]*Call
	freeCalls  []*Call
	// earlyReturns holds the return records that were read before their call records, which can happen with a coarse
	// clock.
	earlyReturns map[uint32]*tracereader.Record

	objects    objects
	contexts   []contextState // by contextNumber
	memory     memoryUse
	extensions extensions
	hostTimes  hostTimes
	modules    []module

	devices         map[uint64]*Device
	platforms       map[uint64]platform
	namesakeDevices map[deviceIdentity]int
	// countedPartition is the latest partition that the driver accepted, and so does not lack.
	countedPartition uint64

	queues           int
	commands         map[uint32]pendingCommand
	unwatched        map[unwatchedKey]unwatchedCommand
	failedUserEvents []*userEvent

	races        *races.Detector
	svm          races.Addresses[*view]
	unknownQueue Queue // stands for those whose creation is not in the trace
	waitList     []uint64
	declarations int
	// usesSystemSVM is set once a kernel may change any of the host's memory.
	usesSystemSVM bool

	// explanations holds, by thread, why clmux refuses the call that has yet to return.
	explanations map[uint32]string
	// The answers that explain a failure come in later records, so each thread's latest failure waits here. The first
	// map is by the ID of the call, and the second by thread.
	awaitingAnswers, latestFailure map[uint32]*failure
	answerBytes                    int
	heldQueries                    map[uint64][]heldQuery // by object
	heldCount                      int
}

func newReplay(report *Report, process *Process, file *tracereader.File, listeners []Listener) *replay {
	return &replay{
		report: report, process: process, wordSize: file.WordSize, version: file.Version, listeners: listeners,
		inProgress: map[uint32]*Call{}, earlyReturns: map[uint32]*tracereader.Record{},
		objects: newObjects(), contexts: make([]contextState, 1), hostTimes: hostTimes{bySite: map[site]*Times{}},
		devices: map[uint64]*Device{}, platforms: map[uint64]platform{}, namesakeDevices: map[deviceIdentity]int{},
		commands: map[uint32]pendingCommand{}, unwatched: map[unwatchedKey]unwatchedCommand{},
		awaitingAnswers: map[uint32]*failure{}, latestFailure: map[uint32]*failure{}, heldQueries: map[uint64][]heldQuery{},
		explanations: map[uint32]string{}, races: races.New(),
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
		r.recordAnswer(record)
	case tracefile.Explanation:
		if len(r.explanations) < maxCallsInProgress {
			r.explanations[uint32(words[tracefile.ExplanationThread])] = string(record.Piece(0))
		}
	case tracefile.Hint:
		if f := r.awaitingAnswers[uint32(words[tracefile.ID])]; f != nil {
			f.hint = string(record.Piece(0))
		}
	case tracefile.Declaration:
		r.addDeclaration(r.objects.alive[cl.ProgramClass][words[tracefile.DeclarationProgram]], string(record.Piece(0)))
	case tracefile.Notice:
		r.learnStatus(words[tracefile.NoticeEvent], cl.Status(words[tracefile.NoticeStatus]), record.Time)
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
		call.callState = callState{}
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
	r.takeExplanation(call.Thread) // One that is left over is about a call that was not recorded.
	copy(call.args[:], words[tracefile.CallArgs:])
	call.copyData(record)
	r.process.Calls++
	r.report.functions[call.Slot].Count++
	if len(r.inProgress) == maxCallsInProgress {
		r.flushCallsInProgress()
	}
	r.inProgress[call.ID] = call
	r.trackArguments(call)
	r.orderAtBegin(call)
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
	call.refusal = r.takeExplanation(call.Thread)
	r.addHostTime(call)

	r.reportUsesAfterRelease(call)
	r.trackResults(call)
	r.orderAtReturn(call)
	if call.Function().Makes == cl.ProgramClass {
		r.addProgram(call, words[tracefile.ReturnDigest])
	}
	if call.Function().Builds {
		r.addBuild(call)
	}
	if call.Status != cl.Success || call.Slot == cl.SVMAlloc && call.Value == 0 || call.Slot == cl.SVMFree && call.refusal != "" {
		r.addFailure(call)
	} else if r.report.Needs.add(call); call.Function().EventAt != 0 {
		r.addCommand(call, tracefile.Timing(words[tracefile.ReturnTiming]))
	}
	for _, listener := range r.listeners {
		listener.Call(call)
	}
	r.freeCalls = append(r.freeCalls, call)
}

func (r *replay) takeExplanation(thread uint32) (text string) {
	if len(r.explanations) > 0 {
		text = r.explanations[thread]
		delete(r.explanations, thread)
	}
	return text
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

func (r *replay) finish() {
	r.flushCallsInProgress()
	r.countAllAwaitingAnswers()
	r.finishHeldQueries()
	if r.process.CutShort == "" {
		r.addLeaks()
		r.addAborted()
		if r.process.Stage != exited {
			r.process.Unfinished = r.unfinishedCommands()
		}
	}
	r.addRaces()
	r.process.PeakMemory, r.report.Needs.PeakMemory = r.memory.peak, max(r.memory.peak, r.report.Needs.PeakMemory)
	r.finishUntimed()
	r.finishCallSites()
	r.finishDevices()
}
