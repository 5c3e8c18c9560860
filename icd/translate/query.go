package translate

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// query is a clGetPlatformInfo or clGetDeviceInfo that the driver has refused.
// The refusal stands unless a method replies.
type query struct {
	translator *Translator
	call       *Call
	// These are set by isDue.
	version  cl.Version
	itemSize int
}

// Answer is given a clGetPlatformInfo or clGetDeviceInfo that the driver has
// refused with call.Status. It answers the query, or leaves the refusal.
func (t *Translator) Answer(call *Call) {
	// Any other code is about the object or the driver's state, not the query.
	if call.Status != cl.InvalidValue && call.Status != cl.InvalidOperation {
		return
	}
	q := query{translator: t, call: call}
	if param := uint32(call.Args[1]); q.isOfPlatform() {
		q.answerForPlatform(param)
	} else {
		q.answerForDevice(param)
	}
}

func (q *query) isOfPlatform() bool { return cl.Slot(q.call.Slot) == cl.GetPlatformInfo }

// isDue reports whether the query is newer than the platform or device, and unknown to its driver.
func (q *query) isDue(since cl.Version, itemSize int) bool {
	param := uint64(cl.DeviceVersion)
	if q.isOfPlatform() {
		param = cl.PlatformVersion
	}
	q.version, q.itemSize = q.versionIn(param, "OpenCL "), itemSize
	if q.version < cl.Version10 || q.version >= since {
		return false
	}
	// A driver that knows the query gives the same code for too small a buffer.
	return q.call.Args[3] == 0 || q.ask(q.call.Args[1], 0, 0, address(&q.call.scratch().answerSize)) != cl.Success
}

func (q *query) ask(param, size, value, sizeOut uint64) cl.Status {
	return q.translator.vendor.Call(cl.Slot(q.call.Slot), q.call.Args[0], param, size, value, sizeOut)
}

// askNumber returns the driver's answer to another query, or 0 and false.
func (q *query) askNumber(param uint64, size int) (uint64, bool) {
	value, status := q.translator.number(q.call, cl.Slot(q.call.Slot), q.call.Args[0], param, size)
	if status != cl.Success {
		return 0, false
	}
	return value, true
}

// withText lends use the driver's answer to another query, if it has one. use must not ask for more text.
func (q *query) withText(param uint64, use func(text string)) bool {
	lend := func(answer []byte) {
		text, _, _ := strings.Cut(unsafe.String(unsafe.SliceData(answer), len(answer)), "\x00")
		use(text)
	}
	// Most answers are short, and take one call this way. Some drivers cut a long one silently.
	room := q.call.scratch()
	room.answerSize = 0
	status := q.ask(param, uint64(len(room.bytes)), address(&room.bytes), address(&room.answerSize))
	if status == cl.Success && room.answerSize < uintptr(len(room.bytes)) {
		lend(room.bytes[:room.answerSize])
		return true
	}
	return q.translator.vendor.WithInfo(cl.Slot(q.call.Slot), lend, q.call.Args[0], param) == cl.Success
}

// versionIn returns the version that follows marker in the answer to another query, or 0.
func (q *query) versionIn(param uint64, marker string) (version cl.Version) {
	q.withText(param, func(text string) { version, _ = cl.VersionAfter(text, marker) })
	return version
}

func (q *query) extensionsParam() uint64 {
	if q.isOfPlatform() {
		return cl.PlatformExtensions
	}
	return cl.DeviceExtensions
}

func (q *query) hasExtension(name string) (found bool) {
	q.withText(q.extensionsParam(), func(text string) { found = hasWord(text, whiteSpace, name) })
	return found
}

// reply carries out the size protocol, and returns the caller's room for the
// answer, zeroed. That is nil if the caller gave no room, or too little.
func (q *query) reply(size int) []byte {
	room, value, sizeOut := q.call.Args[2], uintptr(q.call.Args[3]), uintptr(q.call.Args[4])
	if value != 0 && room < uint64(size) {
		q.call.Status = cl.InvalidValue
		return nil
	}
	q.call.Status = cl.Success
	if sizeOut != 0 {
		*native.At[uintptr](sizeOut) = uintptr(size)
	}
	if value == 0 {
		return nil
	}
	answer := native.SliceAt[byte](value, size)
	clear(answer)
	return answer
}

func (q *query) zero() { q.reply(q.itemSize) }

func (q *query) empty() { q.reply(0) }

func (q *query) text(text string) { copy(q.reply(len(text)+1), text) }

func (q *query) emptyText() { q.text("") }

func (q *query) number(value uint64) {
	switch answer := q.reply(q.itemSize); len(answer) {
	case 4:
		binary.NativeEndian.PutUint32(answer, uint32(value))
	case 8:
		binary.NativeEndian.PutUint64(answer, value)
	}
}

func (q *query) flag(isTrue bool) {
	if isTrue {
		q.number(1)
	} else {
		q.zero()
	}
}
