package profile

import (
	"bufio"
	"fmt"
	"strconv"
	"time"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
	"clmux/internal/diag"
)

// CallText is a Listener that writes a line for each call and command.
type CallText struct {
	Out     *bufio.Writer
	process *Process
}

// Begin implements Listener.
func (t *CallText) Begin(process *Process) {
	t.process = process
	fmt.Fprintf(t.Out, "%s, process %d, from %s\n", diag.Escape(process.name()), process.ID, process.Start.Format("2006-01-02 15:04:05.000000 -0700"))
}

func (t *CallText) linePrefix(at time.Duration) []byte {
	return append(strconv.AppendFloat(t.Out.AvailableBuffer(), at.Seconds(), 'f', 6, 64), ' ', '[')
}

// Call implements Listener.
func (t *CallText) Call(call *Call) {
	line := append(strconv.AppendInt(t.linePrefix(call.Begin), int64(t.process.ID), 10), ':')
	line = call.Append(append(strconv.AppendUint(line, uint64(call.Thread), 10), ']', ' '))
	if call.HasReturned {
		line = append(append(call.AppendResult(line, call.Value, call.Status), " in "...), Duration(call.End-call.Begin)...)
	} else {
		line = append(line, " has not returned"...)
	}
	_, _ = t.Out.Write(append(diag.AppendEscaped(append(line, ", from "...), call.Caller().String()), '\n'))
}

// Command implements Listener.
func (t *CallText) Command(command *Command) {
	_, _ = t.Out.Write(fmt.Appendf(t.linePrefix(command.Start), "queue %d] %s ran for %s on %s\n",
		command.Queue.Number, diag.Escape(command.Name), Duration(command.End-command.Start), diag.Escape(command.Queue.Device.Name)))
}

// CallJSON is a Listener that writes a line of JSON for each call and command.
type CallJSON struct {
	Out     *bufio.Writer
	process *Process
}

// Begin implements Listener.
func (j *CallJSON) Begin(process *Process) { j.process = process }

// Call implements Listener.
func (j *CallJSON) Call(call *Call) {
	line := struct {
		Function  string            `json:"function"`
		ID        uint32            `json:"id"`
		Process   int               `json:"pid"`
		Thread    uint32            `json:"thread"`
		Start     time.Duration     `json:"start_ns"`
		End       *time.Duration    `json:"end_ns"`
		Arguments map[string]string `json:"arguments"`
		Status    string            `json:"status,omitempty"`
		Value     string            `json:"value,omitempty"`
		Caller    Caller            `json:"caller"`
	}{Function: call.Slot.String(), ID: call.ID, Process: j.process.ID, Thread: call.Thread, Start: call.Begin, Arguments: map[string]string{}, Caller: call.Caller()}
	for i, param := range call.Function().Params() {
		if param.Format != cl.Omitted {
			line.Arguments[param.Name()] = string(call.AppendArgument(nil, i))
		}
	}
	if call.HasReturned {
		if line.End = &call.End; call.Function().HasStatus {
			line.Status = call.Status.String()
		}
		if call.Function().HasValue {
			line.Value = fmt.Sprintf("%#x", call.Value)
		}
	}
	ui.WriteJSONLine(j.Out, line)
}

// Command implements Listener.
func (j *CallJSON) Command(command *Command) {
	ui.WriteJSONLine(j.Out, struct {
		Command string        `json:"command"`
		ID      uint32        `json:"id"`
		Process int           `json:"pid"`
		Queue   int           `json:"queue"`
		Device  string        `json:"device"`
		Start   time.Duration `json:"start_ns"`
		End     time.Duration `json:"end_ns"`
		Bytes   uint64        `json:"bytes,omitempty"`
	}{command.Name, command.CallID, j.process.ID, command.Queue.Number, command.Queue.Device.Name, command.Start, command.End, command.Bytes})
}
