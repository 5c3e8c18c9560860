package profile_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
	"clmux/internal/tracefile/tracetest"
)

const platform, program, kernel, hostPointer = 0x500, 0x6000, 0x7000, 0xBAD0

// The address qualifiers.
const global, local, private = 0x119B, 0x119C, 0x119E

// world is a script that takes arguments by name. It begins with a context, a queue, a buffer of 64 bytes, and
// kernel k(global, private, local).
type world struct {
	*script
	thread, caller, handles uint64
}

// with holds a call's arguments: numbers, or strings and lists for those that point at something.
type with map[string]any

func words(values ...uint64) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint64(data, value)
	}
	return data
}

func bytesOf(value any) []byte {
	switch v := value.(type) {
	case string:
		return []byte(v + "\x00")
	case []uint64:
		return words(v...)
	case int:
		return words(uint64(v))
	}
	return value.([]byte)
}

func emptyWorld() *world {
	return &world{script: &script{File: tracetest.New()}, thread: 1, caller: 0x10, handles: 0x100000}
}

func newWorld() *world {
	w := emptyWorld()
	w.addContext(context, device)
	w.make(cl.CreateCommandQueue, queue, with{"context": context, "device": device, "properties": cl.QueueProfiling})
	w.make(cl.CreateBuffer, memory, with{"context": context, "size": 64})
	w.addProgram(program, 1, "")
	w.addKernel(kernel, program)
	return w
}

func (w *world) addContext(handle, on uint64) {
	w.make(cl.CreateContext, handle, nil)
	w.answer(handle, cl.ContextDevices, 0, []uint64{on})
	for query, value := range map[uint64]any{
		cl.DeviceName: "GPU", cl.DevicePlatform: platform, cl.DriverVersion: "5.6", cl.DeviceMaxMemAllocSize: 1 << 20, cl.DeviceLocalMemSize: 1 << 10,
		cl.DeviceImage2DMaxWidth: 100, cl.DeviceImage2DMaxHeight: 100, cl.DeviceImage3DMaxWidth: 10, cl.DeviceImage3DMaxHeight: 10,
		cl.DeviceImage3DMaxDepth: 5, cl.DeviceImageMaxArraySize: 7, cl.DeviceImageMaxBufferSize: 1000,
	} {
		w.answer(on, query, 0, value)
	}
	w.answer(platform, cl.PlatformName, 0, "Acme")
	w.answer(platform, cl.PlatformVersion, 0, "OpenCL 3.0 Acme")
}

func (w *world) addProgram(handle, digest uint64, options string) {
	w.write(tracefile.Return, []uint64{w.enter(cl.CreateProgramWithSource, with{"context": context}), 0, handle, digest})
	w.do(cl.BuildProgram, with{"program": handle, "options": options})
}

func (w *world) addKernel(handle, of uint64) {
	w.make(cl.CreateKernel, handle, with{"program": of, "kernel_name": "k"})
	w.answer(handle, cl.KernelNumArgs, 0, 3)
	for index, qualifier := range []int{global, private, local} {
		w.answer(handle, cl.KernelArgAddressQualifier, uint64(index), qualifier)
	}
}

func (w *world) enter(slot cl.Slot, args with) (id uint64) {
	w.calls++
	values, data := make([]uint64, cl.MaxParams), make([][]byte, cl.MaxParams)
	for name, value := range args {
		i := slices.IndexFunc(cl.Functions[slot].Params(), func(p cl.Param) bool { return p.Name() == name })
		switch v := value.(type) {
		case int:
			values[i] = uint64(v)
		case uint64:
			values[i] = v
		default:
			values[i], data[i] = 0x99, bytesOf(v)
		}
	}
	w.write(tracefile.Kind(slot), append([]uint64{w.calls, w.thread, w.caller}, values...), data...)
	return w.calls
}

func (w *world) do(slot cl.Slot, args with) { w.end(w.enter(slot, args), cl.Success, 0) }

func (w *world) make(slot cl.Slot, handle uint64, args with) {
	w.end(w.enter(slot, args), cl.Success, handle)
}

func (w *world) fail(slot cl.Slot, status cl.Status, args with) {
	w.end(w.enter(slot, args), status, 0)
}

// answer follows the latest call.
func (w *world) answer(object, query, part uint64, value any) {
	data := bytesOf(value)
	for offset := 0; offset < min(len(data), tracefile.MaxAnswer); offset += tracefile.MaxData {
		w.write(tracefile.Answer, []uint64{w.calls, object, query, part, uint64(offset), uint64(len(data))}, data[offset:])
	}
}

// enqueue returns the command's event. Its queue is the first, unless args has one.
func (w *world) enqueue(slot cl.Slot, timing tracefile.Timing, args with) (event uint64) {
	if args["command_queue"] == nil {
		args["command_queue"] = queue
	}
	w.handles++
	outputs := make([][]byte, cl.Functions[slot].EventAt)
	outputs[len(outputs)-1] = words(w.handles)
	w.write(tracefile.Return, []uint64{w.enter(slot, args), 0, 0, uint64(timing)}, outputs...)
	return w.handles
}

func (w *world) launch(timing tracefile.Timing, args with) (event uint64) {
	if args["kernel"] == nil {
		args["kernel"] = kernel
	}
	return w.enqueue(cl.EnqueueNDRangeKernel, timing, args)
}

// ran records the times of the latest command.
func (w *world) ran(length uint64) {
	w.write(tracefile.Command, []uint64{w.calls, 0, w.now, w.now, w.now + length, 0})
}

func (w *world) lookUp(name string, address uint64) {
	w.make(cl.GetExtensionFunctionAddress, address, with{"func_name": name})
}

func (w *world) die() { w.Header.Stage.Store(uint32(tracefile.Running)) }

func messages(problems []*profile.Problem) (all []string) {
	for _, problem := range problems {
		all = append(all, problem.Message)
	}
	return all
}

func summary(report *profile.Report) string {
	var text strings.Builder
	report.Print(ui.NewPrinter(&text))
	return text.String()
}

// findings returns the messages of the failed calls and of those that never returned.
func (w *world) findings(t *testing.T) string {
	report := w.report(t)
	return strings.Join(messages(slices.Concat(report.Failures, report.Unreturned)), "\n")
}
