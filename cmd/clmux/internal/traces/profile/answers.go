package profile

import (
	"bytes"

	"clmux/cmd/clmux/internal/traces/tracereader"
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

// answer is the driver's answer to a query that the recorder made after a call.
type answer struct {
	query, part uint64
	data        []byte
	// size is that of the whole answer, or 0 if the trace does not say.
	size uint64
}

// answers holds those that follow one failed call.
type answers []answer

// answerOverhead is about the memory that an answer takes besides its data.
const answerOverhead = 64

func (a answers) bytes() (total int) {
	for _, one := range a {
		total += answerOverhead + len(one.data)
	}
	return total
}

// of returns the answer to a query that takes no device or index, or nil.
func (a answers) of(query uint64) []byte {
	for _, one := range a {
		if one.query == query {
			return one.data
		}
	}
	return nil
}

func (a answers) aboutArgument(query, index uint64) string {
	for _, one := range a {
		if one.query == query && one.part == index {
			return cString(one.data)
		}
	}
	return ""
}

// isCut reports whether the end of a text is missing.
func (a *answer) isCut() bool {
	if a.size == 0 {
		return len(a.data) == tracefile.MaxData && bytes.IndexByte(a.data, 0) < 0
	}
	return uint64(len(a.data))+1 < a.size && bytes.IndexByte(a.data, 0) < 0
}

func numberIn(data []byte) uint64 { return calltext.Number(data, min(len(data), 8), 0) }

func (r *replay) recordAnswer(record *tracereader.Record) {
	words := record.Words
	got, offset := answer{query: words[tracefile.AnswerQuery], data: record.Piece(0)}, uint64(0)
	if r.version > 1 {
		got.part, got.size, offset = words[tracefile.AnswerPart], words[tracefile.AnswerSize], words[tracefile.AnswerOffset]
	}
	if f := r.awaitingAnswers[uint32(words[tracefile.ID])]; f != nil {
		r.addToFailure(f, got, offset)
	} else if offset == 0 {
		r.describeObject(words[tracefile.AnswerObject], got)
	}
}

func (r *replay) addToFailure(f *failure, piece answer, offset uint64) {
	last := len(f.answers) - 1
	switch {
	case r.answerBytes > maxTextBytes:
	case offset == 0 && len(f.answers) < 4*maxKernelArgs:
		piece.data = bytes.Clone(piece.data)
		f.answers, r.answerBytes = append(f.answers, piece), r.answerBytes+answerOverhead+len(piece.data)
	case last >= 0 && f.answers[last].query == piece.query && f.answers[last].part == piece.part && uint64(len(f.answers[last].data)) == offset:
		f.answers[last].data, r.answerBytes = append(f.answers[last].data, piece.data...), r.answerBytes+len(piece.data)
	}
}

func (r *replay) describeObject(object uint64, got answer) {
	o := &r.objects
	switch number := numberIn(got.data); got.query {
	case cl.KernelFunctionName:
		r.nameKernel(object, cString(got.data))
	case cl.KernelNumArgs:
		if k := o.liveKernel(object); k != nil {
			k.argCount = number
			r.applyDeclaration(k)
		}
	case cl.KernelLocalMemSize:
		// The figure for a clone includes the arguments that it was given.
		if k := o.liveKernel(object); k != nil && k.localBytes() == 0 {
			k.ownLocalBytes = number
		}
	case cl.KernelArgAddressQualifier:
		arg := o.argumentOf(o.liveKernel(object), got.part)
		if arg.space = addressSpaceOf(number); number == constantSpace {
			arg.permission = onlyReads
		}
	case tracefile.KernelArgTypeQualifier, tracefile.KernelArgAccessQualifier:
		r.describeQualifier(object, got)
	case cl.MemSize:
		r.resize(object, number)
	case cl.ImageElementSize:
		image := o.detailOf(cl.MemClass, object)
		image.elementSize = number
		image.view.setPixelSize(number)
	case cl.ContextDevices:
		r.setContextDevices(object, wordsOf(got.data, r.wordSize))
	case cl.PlatformName, cl.PlatformVersion:
		r.describePlatform(object, got)
	default:
		if device := queryRanges[cl.GetDeviceInfo]; got.query >= device.first && got.query <= device.last {
			r.describeDevice(object, got)
		}
	}
}

func wordsOf(data []byte, wordSize int) (words []uint64) {
	for i := range len(data) / wordSize {
		words = append(words, calltext.Number(data, wordSize, i))
	}
	return words
}
