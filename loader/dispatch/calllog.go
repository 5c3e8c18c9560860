package dispatch

import (
	"bytes"
	"strconv"
	"strings"
	"unsafe"

	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
)

// longestLoggedString keeps a line, with every byte escaped, within a diag.Buffer.
const longestLoggedString = 256

// LogCall logs a call that has returned.
func (d *Dispatcher) LogCall(call *translate.Call, nanoseconds uint64) {
	function, log := &cl.Functions[call.Slot], d.Log()
	writeCall(log, function, call, nanoseconds)
	if function.Builds && log.Wants(diag.Errors) {
		switch call.Status {
		case cl.BuildProgramFailure, cl.CompileProgramFailure:
			d.logBuild(call.Args[0])
		case cl.LinkProgramFailure:
			d.logBuild(call.Value)
		}
	}
}

func writeCall(log *diag.Log, function *cl.Function, call *translate.Call, nanoseconds uint64) {
	var buffer diag.Buffer
	line := appendOutcome(appendArguments(append(buffer.Begin(), function.Name()...), function, call), function, call)
	if log.Wants(diag.Calls) {
		line = append(strconv.AppendUint(append(line, " in "...), nanoseconds, 10), " ns"...)
	}
	log.End(line)
}

func appendArguments(line []byte, function *cl.Function, call *translate.Call) []byte {
	line = append(line, '(')
	i := 0
	for param := range strings.FieldsSeq(function.Params()) {
		if i > 0 {
			line = append(line, ", "...)
		}
		line = appendValue(append(append(line, param[1:]...), '='), param[0], call.Args[i])
		i++
	}
	return append(line, ')')
}

func appendOutcome(line []byte, function *cl.Function, call *translate.Call) []byte {
	if function.HasValue {
		line = appendValue(append(line, " = "...), 'x', call.Value)
	}
	if !function.HasStatus {
		return line
	}
	if function.HasValue {
		line = append(line, ", "...)
	} else {
		line = append(line, " = "...)
	}
	if name := call.Status.Name(); name != "" {
		return append(line, name...)
	}
	return strconv.AppendInt(append(line, "error "...), int64(call.Status), 10)
}

func appendValue(line []byte, format byte, value uint64) []byte {
	switch {
	case format == 'd':
		return strconv.AppendInt(line, int64(int32(value)), 10)
	case format == 'u' || value == 0:
		return strconv.AppendUint(line, value, 10)
	case format == 's' && native.Readable(uintptr(value), 1):
		return appendString(line, uintptr(value))
	default:
		return strconv.AppendUint(append(line, "0x"...), value, 16)
	}
}

// appendString stops at unreadable memory: a call that failed may have had a bad pointer.
func appendString(line []byte, address uintptr) []byte {
	limit := uintptr(longestLoggedString)
	for !native.Readable(address, limit) {
		limit--
	}
	text := native.StringAt(address, int(limit))
	line = append(diag.AppendEscaped(append(line, '"'), text), '"')
	if len(text) == int(limit) {
		line = append(line, "..."...)
	}
	return line
}

// logBuild asks through the layers, since a handle may be a layer's.
func (d *Dispatcher) logBuild(program uint64) {
	if program == 0 {
		return
	}
	chain := d.chain.Load().belowLog
	chain.WithInfo(cl.GetProgramInfo, func(devices []byte) {
		for _, device := range unsafe.Slice((*uintptr)(unsafe.Pointer(unsafe.SliceData(devices))), uintptr(len(devices))/native.WordSize) {
			chain.WithInfo(cl.GetProgramBuildInfo, d.logBuildLines, program, uint64(device), cl.ProgramBuildLog)
		}
	}, program, cl.ProgramDevices)
}

func (d *Dispatcher) logBuildLines(text []byte) {
	text, _, _ = bytes.Cut(text, []byte{0})
	for line := range strings.Lines(unsafe.String(unsafe.SliceData(text), len(text))) {
		d.Log().Print(diag.Errors, "build log: ", strings.TrimRight(line, "\r\n"))
	}
}
