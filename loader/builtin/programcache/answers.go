package programcache

import (
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// answers is the content of an entry: what the driver answered to queries about a program or a kernel. Each answer is a
// head and then its bytes, padded to a multiple of 8.
type answers []byte

// question is a function's slot, and below that its param_name.
type question uint64

// The questions that the cache itself looks up.
const (
	// givenOptions has the options as the program gave them.
	givenOptions = question(cl.BuildProgram) << 32
	kernelNames  = question(cl.GetProgramInfo)<<32 | cl.ProgramKernelNames
	binaries     = question(cl.GetProgramInfo)<<32 | cl.ProgramBinaries
)

func questionOf(slot cl.Slot, query uint64) question {
	return question(slot)<<32 | question(uint32(query))
}

type answerHead struct {
	question question
	// index is that of a device or of a kernel's argument.
	index, size uint32
	status      cl.Status
	_           uint32
}

const headSize = int(unsafe.Sizeof(answerHead{}))

func padded(size int) int { return (size + 7) &^ 7 }

// cut returns the first answer and the rest. It stays within a, even if another thread is rewriting that.
func (a answers) cut() (head answerHead, bytes []byte, rest answers) {
	head, bytes = native.ValuesIn[answerHead](a)[0], a[headSize:]
	bytes = bytes[:min(uint(head.size), uint(len(bytes)))]
	return head, bytes, a[min(headSize+padded(len(bytes)), len(a)):]
}

func (a answers) find(q question, index int) (bytes []byte, status cl.Status, found bool) {
	for len(a) >= headSize {
		var head answerHead
		if head, bytes, a = a.cut(); head.question == q && int(head.index) == index {
			return bytes, head.status, true
		}
	}
	return nil, cl.Success, false
}

// before returns the answers that precede the first to a question.
func (a answers) before(q question) answers {
	for rest := a; len(rest) >= headSize; {
		head, _, next := rest.cut()
		if head.question == q {
			return a[:len(a)-len(rest)]
		}
		rest = next
	}
	return a
}

// reply serves a call of a clGetXxxInfo function, if there is an answer for it.
func (a answers) reply(call *builtin.Call, index int) bool {
	bytes, status, found := a.find(questionOf(cl.Slot(call.Slot), call.Args[call.Function().QueryAt-1]), index)
	if !found {
		return false
	}
	if output := call.Args[call.Function().ParamCount-3:]; status == cl.Success {
		status = icd.Reply(bytes, output[0], output[1], output[2])
	}
	call.Status = status
	return true
}

// answerWriter collects answers in temporary memory.
type answerWriter struct {
	memory native.Scratch
	block  native.Block
	used   int
	// hasFailed is set if an answer is missing.
	hasFailed bool
}

// add appends an answer, and returns its zeroed bytes. They move at the next add.
func (w *answerWriter) add(q question, index int, status cl.Status, size int) []byte {
	const largest = 1 << 29
	if w.hasFailed = w.hasFailed || size < 0 || size > largest-w.used || !w.reserve(w.used+headSize+padded(size)); w.hasFailed {
		return nil
	}
	room := w.block.Bytes()[w.used:]
	native.ValuesIn[answerHead](room)[0] = answerHead{question: q, index: uint32(index), size: uint32(size), status: status}
	w.used += headSize + padded(size)
	return room[headSize:][:size]
}

func (w *answerWriter) reserve(size int) bool {
	if size <= w.block.Size {
		return true
	}
	var larger native.Scratch
	// This is too large to lie in the Scratch itself, so the Scratch can be copied.
	block, ok := larger.Take(size + size/2 + 16<<10)
	if ok {
		copy(block.Bytes(), w.written())
		w.memory.Release()
		w.memory, w.block = larger, block
	}
	return ok
}

func (w *answerWriter) written() answers { return w.block.Bytes()[:w.used] }

func (w *answerWriter) release() { w.memory.Release() }

// writeAnswer asks a query, and adds its answer or its refusal. The last of head is its param_name.
func (c *cache) writeAnswer(w *answerWriter, index int, slot cl.Slot, head ...uint64) {
	q := questionOf(slot, head[len(head)-1])
	switch status := c.next.WithInfo(slot, func(answer []byte) { copy(w.add(q, index, cl.Success, len(answer)), answer) }, head...); status {
	case cl.Success:
	case cl.OutOfHostMemory, cl.OutOfResources:
		w.hasFailed = true
	default:
		w.add(q, index, status, 0)
	}
}
