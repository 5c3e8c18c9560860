package compiler

import (
	"strings"

	"clmux/internal/cl"
	"clmux/loader/builtin"
)

// location is the "FILE:LINE:COLUMN" in a line of a build log.
type location struct {
	file string
	line int
	// start and end enclose the digits of line.
	start, end int
}

// locationIn returns the first location in a line of a log.
func locationIn(text string) (l location, found bool) {
	for at := range len(text) {
		if text[at] != ':' {
			continue
		}
		l = location{start: at + 1}
		for l.end = l.start; l.end < min(len(text), l.start+9) && isDigit(text[l.end]); l.end++ {
			l.line = l.line*10 + int(text[l.end]-'0')
		}
		if l.end > l.start && l.end < len(text) && text[l.end] == ':' {
			l.file = text[strings.LastIndexByte(text[:at], ' ')+1 : at]
			return l, true
		}
	}
	return location{}, false
}

// withLog passes use a program's build log, with its terminator and the right line numbers. It does so only for a source with a prelude.
func (c *Compiler) withLog(program, device uint64, use func(log []byte, source string)) {
	c.withSource(program, func(source []byte, preludeLines int) {
		c.next.WithInfo(cl.GetProgramBuildInfo, func(log []byte) {
			if file := c.misnumberedFile(device); file != "" {
				log = renumber(log, file, preludeLines)
			}
			use(log, textOf(source))
		}, program, device, cl.ProgramBuildLog)
	})
}

// misnumberedFile returns the source's name in the logs of a compiler that ignores #line there, or else "".
func (c *Compiler) misnumberedFile(device uint64) string {
	switch {
	case c.deviceOf(device) == nil:
	case c.isOfPlatform(device, "NVIDIA CUDA"):
		return "<kernel>"
	case c.isOfPlatform(device, "Oclgrind"):
		return "input.cl"
	}
	return ""
}

// renumber corrects a log in place.
func renumber(log []byte, file string, preludeLines int) []byte {
	w := writer{room: log}
	for text := range strings.Lines(textOf(log)) {
		if l, found := locationIn(text); found && l.line > preludeLines && l.file == file {
			w.add(text[:l.start])
			w.addNumber(l.line - preludeLines)
			text = text[l.end:]
		}
		w.add(text)
	}
	return log[:w.length]
}

func (c *Compiler) replyWithLog(call *builtin.Call) (isServed bool) {
	if c.misnumberedFile(call.Args[1]) != "" {
		c.withLog(call.Args[0], call.Args[1], func(log []byte, _ string) { isServed = reply(call, log) })
	}
	return isServed
}
