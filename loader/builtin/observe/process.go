package observe

import (
	"runtime"
	"sync/atomic"
	"syscall"

	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/internal/files"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/pending"
	"clmux/loader/builtin/observe/internal/recorder"
	"clmux/registry"
	"clmux/registry/settings"
)

// process is the state that a forked child must not share with its parent.
type process struct {
	id int
	// recorder and commands are nil unless calls are traced. If there was no memory for commands, it is nil and the recorder is stopped.
	recorder *recorder.Recorder
	commands *pending.List
	// described holds the devices whose names and limits are in the trace.
	described records.Set
	// foundBacklogAt is the latest command that found the list full and its oldest command unfinished.
	foundBacklogAt atomic.Uint32
	// batches is nil unless the log is buffered.
	batches *batches
	// knownThreads caches the threads that were found to belong to this process. Each entry is a thread ID and the period of that check.
	knownThreads [256]atomic.Uint64
}

func (o *observer) traceOptions(s settings.Settings, host registry.Process) *recorder.Options {
	folder, err := files.Absolute(s.Trace)
	if err != nil {
		o.log.Print(diag.AnyTopic, "cannot write a trace in ", s.Trace, ": ", err.Error())
		return nil
	}
	dynlib.PrepareCodeAt()
	prepareFrames()
	options := native.Make[recorder.Options]()
	*options = recorder.Options{Folder: folder, Limit: s.TraceLimit, Clock: o.clock, Rank: settings.JobRank(host.LookupEnv)}
	for _, name := range append(host.Names(), "program") {
		if options.Program == "" {
			options.Program = name
		}
	}
	return options
}

func (o *observer) newProcess() *process {
	p := native.Make[process]()
	p.id = syscall.Getpid()
	if o.buffersLog {
		p.batches = native.TryNew[batches]()
	}
	if o.trace == nil {
		return p
	}
	p.commands = native.TryNew[pending.List]()
	var err error
	if p.recorder, err = recorder.Create(o.trace, p.id, p.commands != nil); err != nil {
		o.log.Print(diag.AnyTopic, "cannot write a trace in ", o.trace.Folder, ": ", err.Error())
	} else {
		o.log.Print(diag.Drivers, "tracing to ", p.recorder.Path)
	}
	return p
}

// period numbers intervals of one to a few milliseconds, after which a cached check expires.
func period(ticks uint64) uint32 { return uint32(ticks >> 22) }

// processOf returns the current process's state.
func (o *observer) processOf(thread uint32, ticks uint64) *process {
	p := o.process.Load()
	if !p.knows(thread, ticks) {
		p = o.checkForFork(p, thread, ticks)
	}
	return p
}

// knows reports whether a thread is known to belong to the process. It detects a fork without calling getpid
// each time: the child's thread has a new ID, and the kernel does not reuse an ID within one period.
func (p *process) knows(thread uint32, ticks uint64) bool {
	return runtime.GOOS != "linux" || p.knownThreads[uint8(thread)].Load() == uint64(thread)<<32|uint64(period(ticks))
}

func (o *observer) checkForFork(p *process, thread uint32, ticks uint64) *process {
	if p.id != syscall.Getpid() {
		child := o.newProcess()
		if !o.process.CompareAndSwap(p, child) && child.recorder != nil {
			child.recorder.Remove()
		}
		p = o.process.Load()
		o.setStage(tracefile.Running)
	}
	p.knownThreads[uint8(thread)].Store(uint64(thread)<<32 | uint64(period(ticks)))
	return p
}

// setStage records the stage in the trace, and at exit flushes the log. It does nothing
// in a forked child that has made no call, since the file and the batches are still the parent's.
func (o *observer) setStage(stage tracefile.Stage) {
	p := o.process.Load()
	if p.id != syscall.Getpid() {
		return
	}
	if p.recorder != nil {
		p.recorder.SetStage(stage)
	}
	if stage == tracefile.Exited {
		p.batches.close(o.log)
	}
}
