// Package calltext writes a call as a line of text, for the log and for the report of a trace.
// It only appends, so it allocates nothing if the slice has enough capacity.
package calltext

import (
	"strconv"

	"clmux/internal/cl"
)

// These limits keep a line within a diag.Buffer, even if every byte must be escaped.
const (
	LongestLoggedData = 256
	MostLoggedItems   = 8
)

// Call is one call, with what its arguments pointed at.
type Call struct {
	Slot cl.Slot
	Args *[cl.MaxParams]uint64
	// Data holds what each argument pointed at, possibly truncated, or nil if it was not read.
	Data     [cl.MaxParams][]byte
	WordSize int
	// MostItems is how many of a list are shown.
	MostItems int
	// NameOf returns an object's name, or "". It may be nil.
	NameOf func(cl.Class, uint64) string
}

// Append appends the function and its arguments.
func (c *Call) Append(line []byte) []byte {
	function := &cl.Functions[c.Slot]
	line = append(append(line, function.Name()...), '(')
	params := function.Params()
	for i := range params {
		if params[i].Format == cl.Omitted {
			continue
		}
		if i > 0 {
			line = append(line, ',', ' ')
		}
		line = c.AppendArgument(append(append(line, params[i].Name()...), '='), i)
	}
	return append(line, ')')
}

// AppendArgument appends the value of one parameter.
func (c *Call) AppendArgument(line []byte, index int) []byte {
	param, data := &cl.Functions[c.Slot].Params()[index], c.Data[index]
	switch {
	case param.Extent == cl.NotFollowed:
		return c.appendItem(line, param.Item, c.Args[index])
	case len(data) == 0:
		return appendAddress(line, c.Args[index])
	}
	switch param.Format {
	case cl.Text:
		return appendText(line, data)
	case cl.Bytes:
		return c.appendBytes(line, data, c.Args[param.Count])
	case cl.Properties:
		return c.appendProperties(line, data, param.Size(c.WordSize))
	case cl.ImageDescription:
		return c.appendImageDescription(line, data)
	case cl.Answer:
		return c.appendAnswer(line, index)
	default:
		isCut := param.Extent == cl.Counted && cl.Functions[c.Slot].Inputs>>index&1 != 0 && uint64(len(data)/param.Size(c.WordSize)) < c.Args[param.Count]
		return c.appendList(line, param.Item, data, isCut)
	}
}

// Query returns the param_name of a clGetXxxInfo function.
func (c *Call) Query() uint64 {
	if position := cl.Functions[c.Slot].QueryAt; position > 0 {
		return c.Args[position-1]
	}
	return 0
}

// AppendResult appends what the function returned.
func (c *Call) AppendResult(line []byte, value uint64, status cl.Status) []byte {
	function := &cl.Functions[c.Slot]
	if function.HasValue || function.HasStatus {
		line = append(line, " = "...)
	}
	if function.HasValue {
		if line = appendAddress(line, value); function.HasStatus {
			line = append(line, ", "...)
		}
	}
	switch name := status.Name(); {
	case !function.HasStatus:
		return line
	case name != "":
		return append(line, name...)
	default:
		return strconv.AppendInt(append(line, "error "...), int64(status), 10)
	}
}
