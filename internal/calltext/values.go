package calltext

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/diag"
)

// Number treats data as an array of little-endian integers of size bytes, and returns the one at index, or 0 if data is too short.
func Number(data []byte, size, index int) uint64 {
	var number [8]byte
	if len(data) >= (index+1)*size {
		copy(number[:], data[index*size:][:size])
	}
	return binary.LittleEndian.Uint64(number[:])
}

func appendAddress(line []byte, address uint64) []byte {
	if address == 0 {
		return append(line, "NULL"...)
	}
	return appendHex(line, address)
}

func appendHex(line []byte, value uint64) []byte {
	return strconv.AppendUint(append(line, '0', 'x'), value, 16)
}

func (c *Call) appendItem(line []byte, item cl.Item, value uint64) []byte {
	switch item.Format {
	case cl.Unsigned:
		return strconv.AppendUint(line, value, 10)
	case cl.Signed:
		return strconv.AppendInt(line, int64(int32(value)), 10)
	case cl.Enum, cl.Flags:
		return appendConstants(line, item, value)
	case cl.Plain, cl.Region:
		if value>>32 == 0 || item.Format == cl.Region {
			return strconv.AppendUint(line, value, 10)
		}
	}
	line = appendAddress(line, value)
	if item.Format == cl.Handle && c.NameOf != nil {
		if name := c.NameOf(item.Class, value); name != "" {
			line = append(diag.AppendEscaped(append(line, ' ', '"'), name), '"')
		}
	}
	return line
}

func appendConstants(line []byte, item cl.Item, value uint64) []byte {
	if constant := item.Group.Find(value); constant != nil {
		return append(line, constant.Name()...)
	}
	if value == 0 || item.Group == cl.Statuses {
		return strconv.AppendInt(line, int64(int32(value)), 10)
	}
	for rest := value; rest != 0 && item.Format == cl.Flags; rest &= rest - 1 {
		if constant := item.Group.Find(rest & -rest); constant != nil {
			line = append(line, constant.Name()...)
			if value &^= rest & -rest; value == 0 {
				return line
			}
			line = append(line, '|')
		}
	}
	return appendHex(line, value)
}

// appendText appends a quoted string, followed by "..." if it was truncated before its terminator.
func appendText(line, data []byte) []byte {
	text, _, isWhole := bytes.Cut(data, []byte{0})
	line = append(diag.AppendEscaped(append(line, '"'), unsafe.String(unsafe.SliceData(text), len(text))), '"')
	if !isWhole {
		line = append(line, "..."...)
	}
	return line
}

func (c *Call) appendList(line []byte, item cl.Item, data []byte, isCut bool) []byte {
	size := item.Size(c.WordSize)
	line = append(line, '{')
	for i := range min(len(data)/size, c.MostItems) {
		if i > 0 {
			line = append(line, ',', ' ')
		}
		line = c.appendItem(line, item, Number(data, size, i))
	}
	if isCut || len(data)/size > c.MostItems {
		line = append(line, ", ..."...)
	}
	return append(line, '}')
}

// appendBytes shows a value of 1, 2, 4 or 8 bytes as a number, and any other as a string of bytes.
func (c *Call) appendBytes(line, data []byte, size uint64) []byte {
	if size == uint64(len(data)) && size <= 8 && size&(size-1) == 0 {
		return append(appendHex(append(line, '{'), Number(data, len(data), 0)), '}')
	}
	const digits = "0123456789abcdef"
	shown := data[:min(len(data), 4*c.MostItems)]
	line = append(line, '<')
	for _, b := range shown {
		line = append(line, digits[b>>4], digits[b&15])
	}
	if uint64(len(shown)) < size {
		line = append(line, "..."...)
	}
	return append(line, '>')
}

func (c *Call) appendProperties(line, data []byte, size int) []byte {
	line = append(line, '{')
	for i := 0; ; i += 2 {
		name := Number(data, size, i)
		switch count := len(data) / size; {
		case name == 0 && i < count:
			return append(line, '0', '}')
		case i+1 >= count || i >= c.MostItems:
			return append(line, "...}"...)
		}
		line = append(appendConstants(line, constant, name), ',', ' ')
		line = append(c.appendItem(line, cl.AnswerTo(name), Number(data, size, i+1)), ',', ' ')
	}
}

var constant = cl.Item{Format: cl.Enum, Group: cl.Constants}

func (c *Call) appendImageDescription(line, data []byte) []byte {
	line = appendConstants(append(line, '{'), constant, Number(data, 4, 0))
	for i, field := range [...]string{", width=", ", height=", ", depth=", ", array_size=", ", row_pitch=", ", slice_pitch="} {
		line = strconv.AppendUint(append(line, field...), Number(data, c.WordSize, 1+i), 10)
	}
	return append(appendAddress(append(line, ", buffer="...), Number(data, c.WordSize, 7+8/c.WordSize)), '}')
}

func (c *Call) appendAnswer(line []byte, index int) []byte {
	switch item, data := cl.AnswerTo(c.Query()), c.Data[index]; {
	case item.Format == cl.Text:
		return appendText(line, data)
	case item.Format != cl.Plain && len(data) >= item.Size(c.WordSize):
		if item.Format == cl.Flags {
			data = data[:item.Size(c.WordSize)]
		}
		return c.appendList(line, item, data, false)
	case len(data) == 4 || len(data) == 8:
		return append(strconv.AppendUint(append(line, '{'), Number(data, len(data), 0), 10), '}')
	default:
		return appendAddress(line, c.Args[index])
	}
}
