package translate

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// query is a call of a clGetXxxInfo function that the driver has refused.
// The refusal stands unless a method replies.
type query struct {
	translator *Translator
	call       *Call
	// slot and object are what ask goes to: the call's own, but for a query from about.
	slot   cl.Slot
	object uint64
	// device is the second argument of the functions that take one.
	device uint64
	// These are set by isDue. Only a platform or a device has a version.
	version  cl.Version
	itemSize int
}

func (t *Translator) queryOf(call *Call) query {
	return query{translator: t, call: call, slot: cl.Slot(call.Slot), object: call.Args[0], device: call.Args[1]}
}

// about returns a query that asks about another object, and replies to the same call.
func (q *query) about(slot cl.Slot, object uint64) query {
	return query{translator: q.translator, call: q.call, slot: slot, object: object, itemSize: q.itemSize}
}

// output returns the last three arguments of a clGetXxxInfo function.
func (c *Call) output() (room uint64, value, sizeOut uintptr) {
	last := c.Args[cl.Functions[c.Slot].ParamCount-3:]
	return last[0], uintptr(last[1]), uintptr(last[2])
}

// param returns the param_name that stands before those.
func (c *Call) param() uint32 { return uint32(c.Args[cl.Functions[c.Slot].ParamCount-4]) }

// isRefusal is false for a code that is about the object or the driver's state, not the query.
func isRefusal(status cl.Status) bool {
	return status == cl.InvalidValue || status == cl.InvalidOperation
}

// Answer is given a call of a clGetXxxInfo function that the driver has
// refused with call.Status. It answers the query, or leaves the refusal.
func (t *Translator) Answer(call *Call) {
	if isRefusal(call.Status) {
		q := t.queryOf(call)
		q.answer(call.param())
	}
}

func (q *query) isOfPlatformOrDevice() bool {
	return q.slot == cl.GetPlatformInfo || q.slot == cl.GetDeviceInfo
}

func (q *query) takesDevice() bool {
	return q.slot == cl.GetProgramBuildInfo || q.slot == cl.GetKernelWorkGroupInfo
}

// either chooses the param_name for a platform or a device.
func (q *query) either(ofPlatform, ofDevice uint64) uint64 {
	if q.slot == cl.GetPlatformInfo {
		return ofPlatform
	}
	return ofDevice
}

// isDue reports whether the query is newer than its object, and unknown to the driver.
func (q *query) isDue(since cl.Version, itemSize int, isArray bool) bool {
	q.itemSize = itemSize
	// Success with no bytes is an answer only for an array.
	if isArray && q.call.Status == cl.Success || !q.isNewer(since) {
		return false
	}
	// A driver that knows the query gives the same code for too small a buffer. An object of
	// a context is not asked without need, since each refusal may reach the program's callback.
	room, value, _ := q.call.output()
	hasRoom := !isArray && room >= uint64(itemSize) && !q.isOfPlatformOrDevice()
	return value == 0 || q.call.Status == cl.Success || hasRoom || q.ask(uint64(q.call.param()), 0, 0, address(&q.call.scratch().answerSize)) != cl.Success
}

// isNewer reports whether a version is known to be later than the object's.
func (q *query) isNewer(version cl.Version) bool {
	if q.isOfPlatformOrDevice() {
		return q.predates(version)
	}
	// A driver that lacks the function with the list may lack the list's query, whatever it claims.
	return q.translator.version() < version || isListQuery(q.call) ||
		q.everyDevice(func(device query) bool { return device.predates(version) })
}

// predates reports whether a platform or device claims an earlier version.
func (q *query) predates(version cl.Version) bool {
	q.version = q.versionIn(q.either(cl.PlatformVersion, cl.DeviceVersion), "OpenCL ")
	return q.version >= cl.Version10 && q.version < version
}

func (q *query) ask(param, size, value, sizeOut uint64) cl.Status {
	if q.takesDevice() {
		return q.translator.vendor.Call(q.slot, q.object, q.device, param, size, value, sizeOut)
	}
	return q.translator.vendor.Call(q.slot, q.object, param, size, value, sizeOut)
}

// withBytes lends use the driver's answer to another query, if it has one. use must ask nothing.
func (q *query) withBytes(param uint64, use func(answer []byte)) bool {
	// Most answers are short, and take one call this way. Some drivers cut a long one silently.
	room := q.call.scratch()
	room.answerSize = 0
	status := q.ask(param, uint64(len(room.bytes)), address(&room.bytes), address(&room.answerSize))
	switch {
	case status == cl.Success && room.answerSize < uintptr(len(room.bytes)):
		use(room.bytes[:room.answerSize])
		return true
	case q.takesDevice():
		return q.translator.vendor.WithInfo(q.slot, use, q.object, q.device, param) == cl.Success
	default:
		return q.translator.vendor.WithInfo(q.slot, use, q.object, param) == cl.Success
	}
}

// withText is withBytes for a string.
func (q *query) withText(param uint64, use func(text string)) bool {
	return q.withBytes(param, func(answer []byte) {
		text, _, _ := strings.Cut(unsafe.String(unsafe.SliceData(answer), len(answer)), "\x00")
		use(text)
	})
}

// askNumber returns the driver's answer to another query, or 0 and false.
func (q *query) askNumber(param uint64, size int) (uint64, bool) {
	answer := &q.call.scratch().answer
	*answer = 0
	// Every target is little-endian, so a shorter number needs no moving.
	if q.ask(param, uint64(size), address(answer), 0) != cl.Success {
		return 0, false
	}
	return *answer, true
}

// versionIn returns the version that follows marker in the answer to another query, or 0.
func (q *query) versionIn(param uint64, marker string) (version cl.Version) {
	q.withText(param, func(text string) { version, _ = cl.VersionAfter(text, marker) })
	return version
}

// mayUse reports whether a device lists an extension, or any device of another object.
func (q *query) mayUse(extension string) bool {
	if q.isOfPlatformOrDevice() {
		return q.hasExtension(extension)
	}
	return q.anyDevice(func(device query) bool { return device.hasExtension(extension) })
}

func (q *query) hasExtension(name string) (found bool) {
	q.withText(q.either(cl.PlatformExtensions, cl.DeviceExtensions), func(text string) { found = hasWord(text, whiteSpace, name) })
	return found
}

// reply carries out the size protocol, and returns the caller's room for the
// answer, zeroed. That is nil if the caller gave no room, or too little.
func (q *query) reply(size int) []byte {
	room, value, sizeOut := q.call.output()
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

func (q *query) fail(status cl.Status) { q.call.Status = status }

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
