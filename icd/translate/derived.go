package translate

import (
	"strings"

	"clmux/internal/cl"
)

// The methods here derive an answer about a platform or device from the driver's answers to older queries.

func (q *query) sameAs(param uint64) {
	if value, known := q.askNumber(param, q.itemSize); known {
		q.number(value)
	}
}

func (q *query) sameAsOr(param, fallback uint64) {
	value, known := q.askNumber(param, q.itemSize)
	if !known {
		value = fallback
	}
	q.number(value)
}

func (q *query) numericVersion() { q.number(uint64(q.version)) }

func (q *query) halfWidth() {
	var width uint64
	if q.hasExtension("cl_khr_fp16") {
		width = 1
	}
	q.sameAsOr(devicePreferredWidthHalf, width)
}

func (q *query) isCPU() {
	if kind, known := q.askNumber(cl.DeviceType, 8); known {
		q.flag(kind&cl.DeviceTypeCPU != 0)
	}
}

func (q *query) hasSubGroups() { q.flag(q.hasExtension("cl_khr_subgroups")) }

func (q *query) workGroupMultiple() { q.number(q.warpWidth()) }

func (q *query) warpWidth() uint64 {
	var width uint64
	switch {
	case q.hasExtension("cl_nv_device_attribute_query"):
		width, _ = q.askNumber(deviceWarpSizeNV, 4)
	case q.hasExtension("cl_amd_device_attribute_query"):
		width, _ = q.askNumber(deviceWavefrontWidthAMD, 4)
	}
	return max(width, 1)
}

func lacksCompiler(device query) bool {
	available, known := device.askNumber(deviceCompilerAvailable, 4)
	return known && available == 0
}

// language returns the device's version of OpenCL C, or 0 if it compiles none.
func (q *query) language() cl.Version {
	if lacksCompiler(*q) {
		return 0
	}
	if version := q.versionIn(deviceOpenCLCVersion, "OpenCL C "); version != 0 {
		return version
	}
	// Each OpenCL version before 3.0 requires the matching version of OpenCL C.
	return min(q.version, cl.Version20)
}

func (q *query) firstLanguage() {
	if q.language() == 0 {
		q.emptyText()
	} else {
		q.text("OpenCL C 1.0 ")
	}
}

// isFull20 reports whether the device has the features that OpenCL 2.x requires and 3.0 made optional. Some devices
// claim 2.x but compile only OpenCL C 1.2.
func (q *query) isFull20() bool {
	if q.version < cl.Version20 {
		return false
	}
	language := q.language()
	return language == 0 || language >= cl.Version20
}

func (q *query) hasLanguage20() { q.flag(q.isFull20()) }

const everyOrderAndScope = orderRelaxed | orderAcquireRelease | orderSequential | scopeWorkItem | scopeWorkGroup | scopeDevice | scopeAllDevices

func (q *query) atomicCapabilities() {
	switch {
	case q.isFull20():
		q.number(everyOrderAndScope &^ scopeWorkItem)
	case q.version >= cl.Version11 || q.hasExtension("cl_khr_global_int32_base_atomics"):
		q.number(orderRelaxed | scopeWorkGroup)
	default:
		q.zero()
	}
}

func (q *query) fenceCapabilities() {
	if q.isFull20() {
		q.number(everyOrderAndScope)
	} else {
		q.number(orderRelaxed | orderAcquireRelease | scopeWorkGroup)
	}
}

// hasLimit reports whether the device has an OpenCL 2.0 feature, judging by a limit that is 0 without the feature.
func (q *query) hasLimit(param uint64) bool {
	limit, _ := q.askNumber(param, 4)
	return limit > 0 && q.isFull20()
}

func (q *query) hasPipes() { q.flag(q.hasLimit(deviceMaxPipeArgs)) }

func (q *query) enqueueCapabilities() {
	switch {
	case !q.hasLimit(deviceMaxOnDeviceQueues):
		q.zero()
	case q.version >= cl.Version21 && q.translator.vendor.HasFor(q.object, cl.SetDefaultDeviceCommandQueue):
		q.number(deviceQueueSupported | deviceQueueReplaceableDefault)
	default:
		q.number(deviceQueueSupported)
	}
}

// isTranslatedByEquivalent reports whether the driver lacks a function, but has its extension form.
func (q *query) isTranslatedByEquivalent(slot cl.Slot) bool {
	vendor := q.translator.vendor
	return !vendor.HasFor(q.object, slot) && vendor.Equivalent(q.object, slot) != 0
}

// hasNoIL reports whether a device that rejects CL_DEVICE_IL_VERSION does so because it supports no IL.
func (q *query) hasNoIL() bool {
	return q.version < cl.Version21 && !q.hasExtension("cl_khr_il_program")
}

func (q *query) emptyWithoutSPIRV() {
	takesSPIRV := false
	if !q.withText(deviceILVersion, func(text string) { takesSPIRV = strings.Contains(text, "SPIR-V") }) {
		takesSPIRV = !q.hasNoIL()
	}
	if !takesSPIRV {
		q.empty()
	}
}
