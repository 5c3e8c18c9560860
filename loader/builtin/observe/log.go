package observe

import (
	"bytes"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/diag"
)

// logCall logs a call that has returned.
func (o *observer) logCall(call *observedCall, took time.Duration) {
	o.writeLine(call, took)
	if program := call.failedProgram(); program != 0 && o.log.Wants(diag.Errors) {
		o.withBuildLogs(program, func(_ uint64, log []byte) { o.logBuildLines(log) })
	}
}

func (o *observer) writeLine(call *observedCall, took time.Duration) {
	ticks, thread := o.clock.Ticks(), o.system.Thread()
	p := o.processOf(thread, ticks)
	if batch := p.batches.acquire(thread); batch != nil {
		line := append(o.appendLine(batch.room().Begin(), call, p.id, thread, ticks, took), '\n')
		batch.release(len(line), o.log, call.Status != cl.Success || p.batches.isClosed.Load())
	} else {
		var buffer diag.Buffer
		o.log.End(o.appendLine(buffer.Begin(), call, p.id, thread, ticks, took))
	}
}

func (o *observer) appendLine(line []byte, call *observedCall, process int, thread uint32, ticks uint64, took time.Duration) []byte {
	function := call.Function()
	text := calltext.Call{Slot: cl.Slot(call.Slot), Args: &call.Args, WordSize: wordSize, MostItems: calltext.MostLoggedItems}
	followed, pages := function.Inputs|function.Outputs, o.pagesOf(call)
	if call.Status != cl.Success {
		// The call may have failed because a pointer is bad, so check each page again instead of trusting the cache.
		followed, pages = function.Inputs, new(readablePages)
	}
	for ; followed != 0; followed &= followed - 1 {
		index := bits.TrailingZeros16(followed)
		text.Data[index] = pages.capture(call, index, calltext.LongestLoggedData, ticks)
	}
	line = text.AppendResult(text.Append(appendIDs(line, process, thread)), call.Value, call.Status)
	if o.log.Wants(diag.Calls) {
		line = append(strconv.AppendInt(append(line, " in "...), int64(took), 10), " ns"...)
	}
	return line
}

func appendIDs(line []byte, process int, thread uint32) []byte {
	line = strconv.AppendInt(append(line, '['), int64(process), 10)
	return append(strconv.AppendUint(append(line, ':'), uint64(thread), 10), ']', ' ')
}

func (o *observer) logBuildLines(text []byte) {
	text, _, _ = bytes.Cut(text, []byte{0})
	for line := range strings.Lines(asString(text)) {
		o.log.Print(diag.Errors, "build log: ", strings.TrimRight(line, "\r\n"))
	}
}
