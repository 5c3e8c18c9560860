package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// failure holds the facts that explain a failed call. The driver's answers to queries arrive in later records.
type failure struct {
	status   cl.Status
	subject  string
	wordSize int
	answers  map[uint64][]byte
	// These fields are set only for a kernel launch.
	device        *Device
	global, local []uint64
	args          []argument
	// cause is set for other calls, whose cause can be found without waiting for answers.
	cause string
}

func (r *replay) addFailure(call *Call) {
	f := &failure{status: call.Status, wordSize: r.wordSize}
	if call.arg("kernel") != 0 {
		f.subject = r.kernelLabel(call)
	}
	if query := cl.Constants.Find(call.Query()); query != nil {
		f.subject = query.Name()
	}
	problem := r.countCallProblem(&r.report.Failures, call, call.Status.String()+f.subject)
	if problem == nil {
		return
	}
	if problem.Error = call.Status.String(); call.Status == cl.Success {
		problem.Error = "NULL"
	}
	f.device = cmp.Or(r.objects.find(cl.CommandQueueClass, call.arg("command_queue")).device, r.objects.find(cl.ContextClass, call.arg("context")).device, new(Device))
	switch call.Slot {
	case cl.EnqueueNDRangeKernel, cl.EnqueueTask:
		f.global, f.local = call.sizes("global_work_size"), call.sizes("local_work_size")
		f.args = slices.Clone(r.objects.find(cl.KernelClass, call.arg("kernel")).args)
	case cl.SetKernelArg:
		f.subject = fmt.Sprintf("argument %d of %s, given as %s", call.arg("arg_index"), f.subject, Size(call.arg("arg_size")))
	default:
		f.cause = r.memoryCause(call, f.device)
	}
	f.answers = map[uint64][]byte{}
	problem.failure, r.failed[call.ID] = f, problem
}

func (r *replay) memoryCause(call *Call, device *Device) string {
	size := call.arg("size")
	switch limit := device.limit(cl.DeviceMaxMemAllocSize); {
	case call.Status == cl.InvalidImageSize && device.limit(cl.DeviceImage2DMaxWidth) > 0:
		description := call.data("image_desc")
		return fmt.Sprintf("the image is %d x %d, and %s takes 2D images up to %d x %d",
			cmp.Or(call.arg("image_width"), calltext.Number(description, r.wordSize, 1)), cmp.Or(call.arg("image_height"), calltext.Number(description, r.wordSize, 2)),
			device.Name, device.limit(cl.DeviceImage2DMaxWidth), device.limit(cl.DeviceImage2DMaxHeight))
	case call.arg("context") != 0 && limit > 0 && size > limit:
		return fmt.Sprintf("it asks for %s, and %s allows %s at once", Size(size), device.Name, Size(limit))
	case call.Status == cl.InvalidBufferSize && call.arg("context") != 0 && size == 0:
		return "the size is 0"
	}
	for _, side := range []string{"", "src_", "dst_"} {
		offset, bufferSize := call.arg(side+"offset"), r.objects.find(cl.MemClass, call.arg(side+"buffer")).size
		if call.Status == cl.InvalidValue && bufferSize > 0 && (offset > bufferSize || size > bufferSize-offset) {
			return fmt.Sprintf("%d bytes at offset %d reach past the end of a buffer of %d", size, offset, bufferSize)
		}
	}
	return ""
}

func (p *Problem) recordAnswer(query uint64, answer []byte) {
	if cl.Constants.Find(query) != nil && len(bytes.Trim(p.failure.answers[query], "\x00")) == 0 {
		p.failure.answers[query] = bytes.Clone(answer)
	}
}

func (p *Problem) explain() {
	f := p.failure
	if f == nil {
		return
	}
	if f.global != nil {
		f.subject += ", global size " + dimensions(f.global)
	}
	if f.local != nil {
		f.subject += ", local size " + dimensions(f.local)
	}
	details := slices.DeleteFunc([]string{f.subject, cmp.Or(f.cause, f.launchCause(), compilerError(f.answers[cl.ProgramBuildLog]))}, func(s string) bool { return s == "" })
	if len(details) == 0 {
		p.Message = p.Call + " gave " + p.Error
	} else {
		p.Message = p.Function + " gave " + p.Error + ": " + strings.Join(details, "; ")
	}
}

func (f *failure) number(query uint64) uint64 {
	return calltext.Number(f.answers[query], min(len(f.answers[query]), 8), 0)
}

func (f *failure) launchCause() string {
	switch f.status {
	case cl.InvalidKernelArgs:
		var unset []string
		for index := range min(f.number(cl.KernelNumArgs), maxKernelArgs) {
			if index >= uint64(len(f.args)) || !f.args[index].isSet {
				unset = append(unset, strconv.FormatUint(index, 10))
			}
		}
		if len(unset) > 0 {
			return "these arguments are not set: " + ui.And(unset)
		}
	case cl.InvalidWorkGroupSize, cl.InvalidWorkItemSize, cl.OutOfResources:
		return f.sizeCause()
	}
	return ""
}

func (f *failure) sizeCause() string {
	device, items := f.device, uint64(1)
	for _, size := range f.local {
		items *= size
	}
	required := wordsOf(f.answers[cl.KernelCompileWorkGroupSize], f.wordSize)
	switch deviceLimit, kernelLimit := device.limit(cl.DeviceMaxWorkGroupSize), f.number(cl.KernelWorkGroupSize); {
	case deviceLimit > 0 && items > deviceLimit:
		return fmt.Sprintf("a group has %d work-items, and %s allows %d", items, device.Name, deviceLimit)
	case f.status == cl.InvalidWorkGroupSize && len(required) > 0 && required[0] > 0 && !slices.Equal(slices.Concat(f.local, []uint64{1, 1, 1})[:3], required):
		return "the kernel requires a local size of " + dimensions(required)
	case kernelLimit > 0 && items > kernelLimit:
		return fmt.Sprintf("a group has %d work-items, and %s allows this kernel %d", items, device.Name, kernelLimit)
	}
	for i, size := range f.local {
		if limits := device.limits[cl.DeviceMaxWorkItemSizes]; i < len(limits) && size > limits[i] {
			return fmt.Sprintf("%s allows local sizes up to %s", device.Name, dimensions(limits))
		}
		if f.status == cl.InvalidWorkGroupSize && i < len(f.global) && (size == 0 || f.global[i]%size != 0) {
			return fmt.Sprintf("%d is not a multiple of %d", f.global[i], size)
		}
	}
	if used, limit := f.number(cl.KernelLocalMemSize), device.limit(cl.DeviceLocalMemSize); limit > 0 && used > limit {
		return fmt.Sprintf("it needs %s of local memory, and %s has %s", Size(used), device.Name, Size(limit))
	}
	return ""
}

func wordsOf(data []byte, wordSize int) (words []uint64) {
	for i := range len(data) / wordSize {
		words = append(words, calltext.Number(data, wordSize, i))
	}
	return words
}

func dimensions(sizes []uint64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(sizes), "[]"), " ", " x ")
}

// compilerError returns the first line of a build log that contains "error", or else the log's first line.
func compilerError(log []byte) string {
	lines := strings.Split(strings.TrimSpace(cString(log)), "\n")
	return strings.TrimSpace(lines[max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(strings.ToLower(line), "error") }))])
}
