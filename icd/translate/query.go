package translate

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// query is a call of a clGetXxxInfo function that the driver has rejected. The caller gets the driver's error unless
// one of the methods replies.
type query struct {
	translator *Translator
	call       *Call
	// slot and object are the function and the object that ask uses. They are those of call, unless the query came
	// from forObject.
	slot   cl.Slot
	object uint64
	// device is the second argument of the functions that take one.
	device uint64
	// These are set by shouldAnswer. version is set only for a platform or a device.
	version  cl.Version
	itemSize int
}

func (t *Translator) queryOf(call *Call) query {
	return query{translator: t, call: call, slot: cl.Slot(call.Slot), object: call.Args[0], device: call.Args[1]}
}

// forObject returns a query that asks about another object, but replies to the same call.
func (q *query) forObject(slot cl.Slot, object uint64) query {
	return query{translator: q.translator, call: q.call, slot: slot, object: object, itemSize: q.itemSize}
}

// output returns the last three arguments of a clGetXxxInfo function.
func (c *Call) output() (capacity uint64, value, sizeOut uintptr) {
	last := c.Args[cl.Functions[c.Slot].ParamCount-3:]
	return last[0], uintptr(last[1]), uintptr(last[2])
}

// param returns the param_name argument of a clGetXxxInfo function.
func (c *Call) param() uint32 { return uint32(c.Args[cl.Functions[c.Slot].ParamCount-4]) }

// isRefusal reports whether a status may mean that the driver does not know the query. Other errors are about the
// object or the driver's state.
func isRefusal(status cl.Status) bool {
	return status == cl.InvalidValue || status == cl.InvalidOperation
}

// Answer takes a call of a clGetXxxInfo function that the driver has failed with call.Status. It answers the query if
// it can, and otherwise leaves the status unchanged.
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

// shouldAnswer reports whether the query, which was added in version since, is newer than its object and unknown to
// the driver.
func (q *query) shouldAnswer(since cl.Version, itemSize int, isArray bool) bool {
	q.itemSize = itemSize
	// Success with no bytes is an answer only for an array.
	if isArray && q.call.Status == cl.Success || !q.isNewer(since) {
		return false
	}
	// A driver that knows the query also returns CL_INVALID_VALUE for a buffer that is too small, so ask for the size
	// alone to tell the two apart. Avoid that for an object in a context if the buffer is clearly large enough,
	// because each error may be reported to the context's callback.
	capacity, value, _ := q.call.output()
	fits := !isArray && capacity >= uint64(itemSize) && !q.isOfPlatformOrDevice()
	return value == 0 || q.call.Status == cl.Success || fits || q.ask(uint64(q.call.param()), 0, 0, address(&q.call.scratch().answerSize)) != cl.Success
}

// isNewer reports whether a version is known to be later than the object's.
func (q *query) isNewer(version cl.Version) bool {
	if q.isOfPlatformOrDevice() {
		return q.predates(version)
	}
	// A driver that lacks a ...WithProperties function may also lack the query for its list, whatever version it
	// claims.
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

// withBytes passes the driver's answer to another query to use, and reports whether there was one. The answer lies in
// the call's scratch space, so use must neither keep it nor make another query.
func (q *query) withBytes(param uint64, use func(answer []byte)) bool {
	// Most answers fit in the scratch space and take one call. One that fills it is fetched again, because some
	// drivers truncate silently.
	scratch := q.call.scratch()
	scratch.answerSize = 0
	status := q.ask(param, uint64(len(scratch.bytes)), address(&scratch.bytes), address(&scratch.answerSize))
	switch {
	case status == cl.Success && scratch.answerSize < uintptr(len(scratch.bytes)):
		use(scratch.bytes[:scratch.answerSize])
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
	// Every target is little-endian, so a 32-bit answer lands in the low half.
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

// mayUse reports whether the platform or device lists an extension. For any other object, it reports whether one of
// the object's devices does.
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

// reply sets the status and param_value_size_ret for an answer of size bytes, and returns the caller's buffer,
// zeroed. It returns nil if param_value is NULL or too small.
func (q *query) reply(size int) []byte {
	capacity, value, sizeOut := q.call.output()
	if value != 0 && capacity < uint64(size) {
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
