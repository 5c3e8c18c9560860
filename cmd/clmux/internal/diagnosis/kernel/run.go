package kernel

import (
	"bytes"
	"slices"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

const (
	contextPlatform = 0x1084
	memoryReadWrite = 1 << 0
	memoryCopyHost  = 1 << 5
	blocking        = 1
)

// Result is the result of running a kernel. It is zero for one that passed.
type Result struct {
	Failure string
	// Wrong marks a kernel that ran without an error and gave wrong results.
	Wrong    bool
	BuildLog string
}

// Run builds a kernel for a device, calls built, and runs it. It is for a
// process that ends soon, and does not free the arguments that it passes.
func Run(name Name, platform *icd.Platform, device uintptr, built func()) Result {
	test := definitions[name]
	s := session{vendor: platform.Vendor}
	defer s.release()

	context := s.create(cl.CreateContext, cl.ReleaseContext, words(contextPlatform, platform.ID, 0), 1, words(device), 0, 0)
	source := native.NewString(test.source)
	program := s.create(cl.CreateProgramWithSource, cl.ReleaseProgram, context, 1, words(source.Address), 0)
	if s.failure != "" {
		return Result{Failure: s.failure}
	}
	if s.call(cl.BuildProgram, program, 1, words(device), uint64(native.NewString("").Address), 0, 0); s.failure != "" {
		log, _ := s.vendor.Text(cl.GetProgramBuildInfo, program, uint64(device), cl.ProgramBuildLog)
		return Result{Failure: s.failure, BuildLog: log}
	}
	kernel := s.create(cl.CreateKernel, cl.ReleaseKernel, program, uint64(native.NewString("test").Address))
	built()

	// Both functions that create a queue take 0 for no properties.
	createQueue := cl.CreateCommandQueue
	if !s.vendor.Has(createQueue) {
		createQueue = cl.CreateCommandQueueWithProperties
	}
	queue := s.create(createQueue, cl.ReleaseCommandQueue, context, uint64(device), 0)
	data := native.NewBlock(items * test.elementSize)
	copy(data.Bytes(), bytes.Repeat([]byte{filler}, data.Size))
	buffer := s.create(cl.CreateBuffer, cl.ReleaseMemObject, context, memoryReadWrite|memoryCopyHost, uint64(data.Size), uint64(data.Address))
	s.call(cl.SetKernelArg, kernel, 0, uint64(native.WordSize), words(uintptr(buffer)))
	s.call(cl.EnqueueNDRangeKernel, queue, kernel, 1, 0, words(items), 0, 0, 0, 0)
	s.call(cl.EnqueueReadBuffer, queue, buffer, blocking, 0, uint64(data.Size), uint64(data.Address), 0, 0, 0)
	s.call(cl.Finish, queue)
	if s.failure != "" {
		return Result{Failure: s.failure}
	}
	wrong := test.verify(data.Bytes())
	return Result{Failure: wrong, Wrong: wrong != ""}
}

// words returns the address of a C array.
func words(values ...uintptr) uint64 {
	array := native.NewSlice[uintptr](len(values))
	copy(array, values)
	return uint64(native.AddressOf(&array[0]))
}

// session makes calls until one fails.
type session struct {
	vendor   *icd.Vendor
	failure  string
	releases []func()
}

func (s *session) ready(slot cl.Slot) bool {
	if s.failure == "" && !s.vendor.Has(slot) {
		s.failure = "the driver lacks " + slot.String()
	}
	return s.failure == ""
}

func (s *session) note(slot cl.Slot, status cl.Status) {
	if status != cl.Success {
		s.failure = slot.String() + " gave " + status.String()
	}
}

func (s *session) call(slot cl.Slot, args ...uint64) {
	if s.ready(slot) {
		s.note(slot, s.vendor.Call(slot, args...))
	}
}

// create calls a function that returns an object, and adds its errcode_ret.
func (s *session) create(slot, release cl.Slot, args ...uint64) uint64 {
	if !s.ready(slot) {
		return 0
	}
	status := native.New[cl.Status]()
	result, _ := s.vendor.Invoke(slot, append(args, uint64(native.AddressOf(status)))...)
	object := uint64(result)
	switch s.note(slot, *status); {
	case s.failure != "":
	case object == 0:
		s.failure = slot.String() + " gave NULL and no error"
	default:
		s.releases = append(s.releases, func() { s.vendor.Call(release, object) })
	}
	return object
}

func (s *session) release() {
	for _, release := range slices.Backward(s.releases) {
		release()
	}
}
