// Package imitate is the built-in layer that shows a program another device in place of each real one, and refuses
// what that device would refuse.
package imitate

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/description"
	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/spawn"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/compiler"
	"clmux/loader/builtin/imitate/internal/notice"
	"clmux/loader/builtin/imitate/internal/shown"
	"clmux/registry/settings"
)

// toolTimeout is how long the tool may take to read a description.
const toolTimeout = time.Minute

// imitator is safe for concurrent use.
type imitator struct {
	next     *builtin.Next
	model    *shown.Model
	board    *notice.Board
	compiler *compiler.Compiler
	// missing holds why the device lacks each function, or "".
	missing [cl.SlotCount]string
	// met begins a list of the platforms and root devices that the program has used.
	met atomic.Pointer[object]
	// memory also holds SVM allocations, by address.
	memory, kernels records.Set
}

// IsOn reports whether the settings name a device to imitate.
func IsOn(s settings.Settings) bool { return s.As != "" }

// Start starts the layer. If the description cannot be read, it says why and takes no call.
func Start(host builtin.Host) builtin.Handlers {
	described, err := readDescription(host.Settings.As, host.Settings.Tool)
	if err != nil {
		diag.Open(diag.AnyTopic, "").Print(diag.AnyTopic, "showing the real devices, since the one to imitate cannot be read: ", err.Error())
		return builtin.Handlers{Takes: func(cl.Slot) bool { return false }}
	}
	m := native.Make[imitator]()
	// A closure that captured a *imitator would link its type descriptor, which native.Make avoids.
	self := unsafe.Pointer(m)
	m.next, m.model = host.Next, shown.NewModel(described.Answers, host.Settings.Translate)
	m.board = notice.NewBoard(described.Label, host.Explain)
	m.compiler = compiler.New(m.next, m.board, func(handle uint64) *shown.Device { return (*imitator)(self).shownDevice(handle) })
	for slot := range m.missing {
		m.missing[slot] = m.whyMissing(cl.Slot(slot))
	}
	return builtin.Handlers{
		Takes:  func(cl.Slot) bool { return true },
		Handle: func(call *builtin.Call) { (*imitator)(self).serve(call) },
	}
}

func readDescription(device, namedTool string) (description.Description, error) {
	tool, err := spawn.FindTool(dynlib.SharedLibraryPath(), namedTool)
	if err != nil {
		return description.Description{}, err
	}
	output, err := spawn.Output([]string{tool, description.Command, "--", device}, toolTimeout)
	if err != nil {
		return description.Description{}, errors.New(tool + ": " + err.Error())
	}
	return description.Decode(string(output))
}

func (m *imitator) serve(call *builtin.Call) {
	// The tracer's own calls, which have no caller, may use what the imitated device lacks.
	if call.Caller != 0 && (m.refusesFunction(call) || m.refusesQuery(call) || m.refusesFeature(call)) {
		return
	}
	switch slot := cl.Slot(call.Slot); slot {
	case cl.GetPlatformInfo, cl.GetDeviceInfo:
		m.answer(call)
	case cl.GetDeviceIDs, cl.CreateContextFromType:
		m.chooseByType(call)
	case cl.CreateSubDevices:
		m.createSubDevices(call)
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		m.lookUp(call)
	case cl.GetPipeInfo, cl.GetCommandQueueInfo:
		m.answerWithoutFeature(call)
	case cl.GetSupportedImageFormats:
		m.listImageFormats(call)
	case cl.CreateBuffer, cl.CreateBufferWithProperties, cl.SVMAlloc:
		m.createBuffer(call)
	case cl.CreateSubBuffer:
		m.createSubBuffer(call)
	case cl.CreateImage2D, cl.CreateImage3D, cl.CreateImage, cl.CreateImageWithProperties:
		m.createImage(call)
	case cl.CreatePipe:
		m.createSized(call, 0)
	case cl.ReleaseMemObject, cl.SVMFree, cl.EnqueueSVMFree:
		m.freeMemory(call)
	case cl.CreateKernelsInProgram:
		m.createKernels(call)
	case cl.SetKernelArg:
		m.setArgument(call)
	case cl.GetKernelWorkGroupInfo:
		m.answerOfKernel(call)
	case cl.GetKernelSubGroupInfo, cl.GetKernelSubGroupInfoKHR:
		m.answerOfSubGroups(call)
	case cl.GetKernelSuggestedLocalWorkSize:
		m.suggestSize(call)
	case cl.EnqueueNDRangeKernel, cl.EnqueueTask:
		m.launch(call)
	default:
		m.serveObject(call)
	}
}

// serveObject serves the calls that the compiler may take, and those that make and end objects.
func (m *imitator) serveObject(call *builtin.Call) {
	slot := cl.Slot(call.Slot)
	if slot == cl.ReleaseKernel {
		m.kernels.Release(uintptr(call.Args[0]), records.IsGone)
	}
	if compiler.Takes(slot) {
		m.compiler.Serve(call)
	} else {
		m.next.Forward(call)
	}
	if call.Status == cl.Success {
		m.noteObject(call)
	}
}

func (m *imitator) noteObject(call *builtin.Call) {
	switch cl.Slot(call.Slot) {
	case cl.CreateKernel:
		m.addKernel(call.Value, call.Args[0])
	case cl.CloneKernel:
		m.addClone(call.Value, call.Args[0])
	case cl.RetainMemObject:
		m.memory.Retain(uintptr(call.Args[0]))
	case cl.SetKernelArgSVMPointer:
		m.noteConstant(call, uintptr(call.Args[2]))
	case cl.RetainKernel:
		m.kernels.Retain(uintptr(call.Args[0]))
	case cl.CreateContext:
		m.meetDevicesOf(call.Value)
	}
}

// refuse fails a call, and gives the reason.
func refuse(call *builtin.Call, status cl.Status, reason *notice.Reason) {
	call.Value, call.Status = 0, status
	reason.Give()
}
