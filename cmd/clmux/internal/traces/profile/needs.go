package profile

import (
	"cmp"
	"fmt"
	"slices"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// Needs is the most that the successful calls of any process asked of a device.
type Needs struct {
	// NewestFunction is the first that was called of the latest version.
	NewestFunction string `json:"newest_function,omitempty"`
	Version        string `json:"opencl_version,omitempty"`
	// Extensions lists the functions that were looked up, and that a driver had.
	Extensions  ui.List[string] `json:"extension_functions"`
	WorkGroup   KernelNeed      `json:"work_group,omitzero"`
	LocalMemory KernelNeed      `json:"local_memory,omitzero"`
	// LargestBuffer covers SVM too.
	LargestBuffer uint64 `json:"largest_buffer_bytes"`
	PeakMemory    uint64 `json:"peak_memory_bytes"`

	version cl.Version
}

// KernelNeed is the greatest number of work-items or bytes, and the first kernel that needed it.
type KernelNeed struct {
	Size   uint64 `json:"size"`
	Kernel string `json:"kernel"`
}

func (k *KernelNeed) raise(size uint64, kernel string) {
	if size > k.Size {
		*k = KernelNeed{size, cmp.Or(kernel, unnamedKernel)}
	}
}

// add takes a call that has succeeded.
func (n *Needs) add(call *Call) {
	// The extension's function is recorded as the core one.
	mayBeExtension := call.Slot == cl.CreateCommandQueueWithProperties && slices.Contains(n.Extensions, "clCreateCommandQueueWithPropertiesKHR")
	if function := call.Function(); function.Since > n.version && !function.Extension && !mayBeExtension {
		n.NewestFunction, n.Version, n.version = function.Name(), function.Since.String(), function.Since
	}
	switch call.Slot {
	case cl.EnqueueNDRangeKernel, cl.EnqueueTask:
		if size := sizeOfLaunch(call); size.localLength > 0 {
			n.WorkGroup.raise(size.local[0]*max(size.local[1], 1)*max(size.local[2], 1), call.kernel.name)
		}
		n.LocalMemory.raise(call.kernel.ownLocalBytes+call.kernel.localBytes(), call.kernel.name)
	case cl.CreateBuffer, cl.CreateBufferWithProperties, cl.SVMAlloc:
		n.LargestBuffer = max(n.LargestBuffer, call.arg("size"))
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		name := cString(call.data("func_name"))
		isDrivers := call.Value != 0 && name != "" && name != "clGetICDLoaderInfoOCLICD"
		if at, isListed := slices.BinarySearch(n.Extensions, name); isDrivers && !isListed && len(n.Extensions) < maxUnrecorded {
			n.Extensions = slices.Insert(n.Extensions, at, name)
		}
	}
}

func (r *Report) printNeeds(p *printer) {
	n := &r.Needs
	if n.NewestFunction == "" {
		return
	}
	line := func(parts ...string) {
		if text := joined(". ", parts...); text != "" {
			p.Paragraph(ui.Pad(ui.Span{}, 2), ui.Plain.Of(text))
		}
	}
	ifAny := func(amount uint64, text string) string {
		if amount == 0 {
			return ""
		}
		return text
	}
	version := " OpenCL " + n.Version
	if n.version > cl.Version10 {
		version += ", for " + n.NewestFunction
	}
	p.Line(ui.Bold.Of("What the run needed:"), ui.Plain.Of(version))
	if count, title := p.shown("Extension functions looked up", len(n.Extensions), 2); count > 0 {
		line(title + ": " + ui.And(n.Extensions[:count]))
	}
	line(ifAny(n.WorkGroup.Size, fmt.Sprintf("Largest work-group: %d, in %s", n.WorkGroup.Size, n.WorkGroup.Kernel)),
		ifAny(n.LocalMemory.Size, fmt.Sprintf("Local memory: %s, in %s", Size(n.LocalMemory.Size), n.LocalMemory.Kernel)))
	line(ifAny(n.LargestBuffer, "Largest buffer: "+Size(n.LargestBuffer)), ifAny(n.PeakMemory, "Peak device memory: "+r.describePeak()))
}

func (r *Report) describePeak() string {
	most := slices.MaxFunc(r.Processes, func(a, b *Process) int { return cmp.Compare(a.PeakMemory, b.PeakMemory) })
	text := Size(most.PeakMemory)
	if most.Untracked > 0 || most.CutShort != "" {
		text = "at least " + text
	}
	if len(r.Processes) > 1 {
		text += fmt.Sprint(", in process ", most.ID)
	}
	return text
}
