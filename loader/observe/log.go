package observe

import (
	"bytes"
	"math/bits"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/diag"
)

// These keep a line, with every byte escaped, within a diag.Buffer.
const longestLoggedData, mostLoggedItems = 256, 8

// logCall logs a call that has returned.
func (o *Observer) logCall(call *Call, took time.Duration) {
	o.writeLine(call, took)
	if o.log.Wants(diag.Errors) {
		o.withBuildLogs(call, o.logBuildLines)
	}
}

func (o *Observer) writeLine(call *Call, took time.Duration) {
	function, ticks, thread := call.function(), o.clock.Ticks(), o.thread()
	text := calltext.Call{Slot: cl.Slot(call.Slot), Args: &call.Args, WordSize: wordSize, MostItems: mostLoggedItems}
	followed := function.Inputs
	if call.Status == cl.Success {
		followed |= function.Outputs
	}
	for ; followed != 0; followed &= followed - 1 {
		index := bits.TrailingZeros16(followed)
		text.Data[index] = o.capture(call, index, longestLoggedData, ticks)
	}
	var buffer diag.Buffer
	line := strconv.AppendInt(append(buffer.Begin(), '['), int64(o.processOf(thread, ticks).id), 10)
	line = append(strconv.AppendUint(append(line, ':'), uint64(thread), 10), ']', ' ')
	line = text.AppendResult(text.Append(line), call.Value, call.Status)
	if o.log.Wants(diag.Calls) {
		line = append(strconv.AppendInt(append(line, " in "...), int64(took), 10), " ns"...)
	}
	o.log.End(line)
}

func (o *Observer) logBuildLines(text []byte) {
	text, _, _ = bytes.Cut(text, []byte{0})
	for line := range strings.Lines(unsafe.String(unsafe.SliceData(text), len(text))) {
		o.log.Print(diag.Errors, "build log: ", strings.TrimRight(line, "\r\n"))
	}
}
