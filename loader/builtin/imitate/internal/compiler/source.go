package compiler

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// byteOrderMark is accepted only at the very start, so it stays in front of the prelude.
const byteOrderMark = "\xEF\xBB\xBF"

// renamedHalves replaces halves in a pragma. It is as long, so that columns stay right.
const renamedHalves = "clmux__fp16"

// The positions of the arguments of clCreateProgramWithSource.
const countAt, textsAt, lengthsAt = 1, 2, 3

// parts is a source as a program gives it.
type parts struct{ texts, lengths []uintptr }

func (p parts) at(i int) string {
	if p.lengths != nil && p.lengths[i] != 0 {
		return unsafe.String(native.At[byte](p.texts[i]), p.lengths[i])
	}
	return native.StringAt(p.texts[i], math.MaxInt)
}

// create serves clCreateProgramWithSource, unless there is no source.
func (c *Compiler) create(call *builtin.Call, t target) bool {
	count := int(int32(call.Args[countAt]))
	if count <= 0 || call.Args[textsAt] == 0 {
		return false
	}
	given := parts{texts: native.SliceAt[uintptr](uintptr(call.Args[textsAt]), count)}
	if slices.Contains(given.texts, 0) {
		return false
	}
	if lengths := uintptr(call.Args[lengthsAt]); lengths != 0 {
		given.lengths = native.SliceAt[uintptr](lengths, count)
	}
	var forSource native.Scratch
	defer forSource.Release()
	source, ok := compose(&forSource, func(w writer) writer {
		for i := range count {
			w.add(given.at(i))
		}
		return w
	})
	if ok && len(source) == 0 {
		return false
	}
	if !ok || !c.createWithPrelude(call, t, given, source) {
		call.Value, call.Status = 0, cl.OutOfHostMemory
	}
	return true
}

// createWithPrelude reports whether it had the memory. source is a copy of the parts.
func (c *Compiler) createWithPrelude(call *builtin.Call, t target, given parts, source []byte) bool {
	if !t.provides(halves) {
		renameInPragmas(source, halves, renamedHalves)
	}
	markLength := len(source) - len(strings.TrimPrefix(textOf(source), byteOrderMark))
	mayInclude := hasDirective(textOf(source), "include")
	var forPrelude, forLists native.Scratch
	defer forPrelude.Release()
	defer forLists.Release()
	front, hasFront := compose(&forPrelude, func(w writer) writer {
		p := prelude{w, t}
		p.add(byteOrderMark[:markLength])
		p.write(mayInclude)
		return p.writer
	})
	most := 1 + len(given.texts)
	block, hasLists := forLists.Take(2 * most * int(native.WordSize))
	if !hasFront || !hasLists {
		return false
	}
	// The parts stay apart, since drivers differ on a terminator inside one.
	words := native.ValuesIn[uintptr](block.Bytes())
	texts, lengths := words[:most], words[most:]
	texts[0], lengths[0] = native.AddressOf(&front[0]), uintptr(len(front))
	count, start, end := 1, markLength, 0
	for i := range given.texts {
		if end += len(given.at(i)); end > start {
			texts[count], lengths[count] = native.AddressOf(&source[start]), uintptr(end-start)
			count, start = count+1, end
		}
	}
	call.Args[countAt], call.Args[textsAt], call.Args[lengthsAt] = uint64(count), uint64(block.Address), uint64(native.AddressOf(&lengths[0]))
	c.next.Forward(call)
	return true
}

// renameInPragmas replaces the name of an extension where it follows "EXTENSION".
func renameInPragmas(source []byte, from, to string) {
	for rest, found := textOf(source), true; found; {
		_, rest, found = strings.Cut(rest, "EXTENSION")
		if rest = strings.TrimLeft(rest, " \t"); rest[:wordLength(rest)] == from {
			copy(source[len(source)-len(rest):], to)
		}
	}
}

// hasDirective does not tell code from comments.
func hasDirective(source, name string) bool {
	for found := true; found; {
		if _, source, found = strings.Cut(source, "#"); strings.HasPrefix(strings.TrimLeft(source, " \t"), name) {
			return true
		}
	}
	return false
}

// withSource passes use the source that the program gave, with its terminator, if the driver holds it with a prelude.
func (c *Compiler) withSource(program uint64, use func(source []byte, preludeLines int)) {
	c.next.WithInfo(cl.GetProgramInfo, func(answer []byte) {
		text := strings.TrimPrefix(textOf(answer), byteOrderMark)
		if !strings.HasPrefix(text, preludeStart) {
			return
		}
		if _, source, found := strings.Cut(text, preludeEnd); found {
			markLength, start := len(answer)-len(text), len(answer)-len(source)
			preludeLines := strings.Count(textOf(answer[:start]), "\n")
			answer = answer[start-markLength:]
			copy(answer, byteOrderMark[:markLength])
			renameInPragmas(answer, renamedHalves, halves)
			use(answer, preludeLines)
		}
	}, program, cl.ProgramSource)
}

func (c *Compiler) replyWithSource(call *builtin.Call) (isServed bool) {
	c.withSource(call.Args[0], func(source []byte, _ int) { isServed = reply(call, source) })
	return isServed
}

// reply answers a query, and returns true.
func reply(call *builtin.Call, answer []byte) bool {
	output := call.Args[call.Function().ParamCount-3:]
	call.Status = icd.Reply(answer, output[0], output[1], output[2])
	return true
}
