package imitate

import (
	"clmux/internal/cl"
	"clmux/loader/builtin"
)

// refusesQuery fails a query of a later version or of an absent extension.
func (m *imitator) refusesQuery(call *builtin.Call) bool {
	slot, at := cl.Slot(call.Slot), call.Function().QueryAt
	if at == 0 || call.Function().ParamCount != at+3 { // These are no plain clGetXxxInfo.
		return false
	}
	query, version, holder := uint32(call.Args[at-1]), m.model.PlatformVersion, "platform"
	if slot == cl.GetDeviceInfo {
		version, holder = m.model.DeviceVersion, "device"
	}
	since := cl.QuerySince(query)
	if since != 0 && (version == 0 || since <= version) || since == 0 && isOfOpenCL10(query) {
		return false
	}
	extensions := extensionsOfQuery(query)
	isOffered := extensions != "" && !lacksAll(extensions, m.model.Lacks)
	// Some drivers answer an extension's query without listing the extension, and the description shows that.
	if since == 0 && (isOffered || extensions == "" || m.model.Numbers(query) != nil) || isOffered && !m.subjectLacksAll(call, extensions) {
		return false
	}
	// What the real driver refuses too needs no explanation.
	if call.Status = m.next.WithInfo(slot, func([]byte) {}, call.Args[:at]...); call.Status != cl.Success {
		return true
	}
	reason := m.board.Begin()
	if constant := cl.Constants.Find(uint64(query)); constant != nil {
		reason.Words(constant.Name())
	} else {
		reason.Words("the query ").Number(uint64(query))
	}
	if since == 0 {
		reason.Words(" needs ", firstOf(extensions), ", which the device lacks")
	} else {
		reason.Words(" needs OpenCL ").Version(since).Words(", and the ", holder, " has ").Version(version)
	}
	refuse(call, cl.InvalidValue, &reason)
	return true
}

// isOfOpenCL10 tells the core's queries from those of extensions, given that a query is not of a later version. It
// only saves a search of offers.
func isOfOpenCL10(query uint32) bool {
	return query <= cl.PlatformExtensions || query >= cl.DeviceType && query <= cl.DevicePlatform || query >= cl.ContextReferenceCount && query <= cl.ProfilingEnd
}

// subjectLacksAll reports whether the platform or device of a query is shown without any of the extensions.
func (m *imitator) subjectLacksAll(call *builtin.Call, extensions string) bool {
	if slot := cl.Slot(call.Slot); slot != cl.GetPlatformInfo && slot != cl.GetDeviceInfo {
		return false
	}
	subject := m.subject(call)
	return subject != nil && lacksAll(extensions, func(extension string) bool { return !subject.Has(extension) })
}
