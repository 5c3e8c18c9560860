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
			if c.ignoresLineDirectives(device) {
				log = renumber(log, preludeLines)
			}
			use(log, textOf(source))
		}, program, device, cl.ProgramBuildLog)
	})
}

func (c *Compiler) ignoresLineDirectives(device uint64) bool {
	return c.deviceOf(device) != nil && c.isOfPlatform(device, "Oclgrind")
}

// renumber corrects Oclgrind's log in place. Its names for the source and for clCompileProgram's headers are fixed.
func renumber(log []byte, preludeLines int) []byte {
	w := writer{room: log}
	for text := range strings.Lines(textOf(log)) {
		if l, found := locationIn(text); found && l.line > preludeLines && (l.file == "input.cl" || strings.HasPrefix(l.file, "/remapped/")) {
			w.add(text[:l.start])
			w.addNumber(l.line - preludeLines)
			text = text[l.end:]
		}
		w.add(text)
	}
	return log[:w.length]
}

func (c *Compiler) replyWithLog(call *builtin.Call) (isServed bool) {
	if c.ignoresLineDirectives(call.Args[1]) {
		c.withLog(call.Args[0], call.Args[1], func(log []byte, _ string) { isServed = reply(call, log) })
	}
	return isServed
}
