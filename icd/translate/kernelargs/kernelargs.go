// Package kernelargs records what a program has set on each kernel, so that it can be set again on a clone. It never
// calls a driver, and takes no lock.
//
// Memory is never freed. That of a released kernel serves a later one, and a value overwrites the one before it.
package kernelargs

import (
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// These limits are far above any device's. A kernel that exceeds one is marked as incomplete.
const (
	maxArguments = 1 << 14
	maxValueSize = 1 << 26
)

// Kernels, Memory and Samplers count the program's references to its objects. All vendors share them, because an
// object's table may differ from that of the object that created it.
var (
	Kernels  records.Set
	Memory   records.Set
	Samplers records.Set
)

// These bound the handles that Memory and Samplers have ever held. Inverting the lowest lets it start as 0.
var invertedLowest, highest atomic.Uintptr

// AddObject adds a new object to Memory or Samplers, as records.Set.Add does.
func AddObject(set *records.Set, handle uintptr, list []uint64, abandon func()) {
	raise(&invertedLowest, ^handle)
	raise(&highest, handle)
	set.Add(handle, list, abandon)
}

func raise(bound *atomic.Uintptr, value uintptr) {
	for now := bound.Load(); now < value && !bound.CompareAndSwap(now, value); {
		now = bound.Load()
	}
}

// unknownReleases counts the calls of NoteUnknownRelease, and lastUnknown is a ring of their latest handles.
var (
	unknownReleases atomic.Uintptr
	lastUnknown     [256]atomic.Uintptr
)

const ringLength = uintptr(len(lastUnknown))

// NoteUnknownRelease is called before the release of an object that can be an argument but has no record.
func NoteUnknownRelease(handle uintptr) {
	lastUnknown[(unknownReleases.Add(1)-1)%ringLength].Store(handle)
}

// Setting is the last call that set an argument, or one param_name of clSetKernelExecInfo.
type Setting struct {
	// Slot is the function, or 0 if there has been no call.
	Slot cl.Slot
	// Index is arg_index or param_name.
	Index uint32
	// Size is the size argument. Value is the pointer argument: NULL, an SVM pointer, or the address of a copy.
	Size, Value uintptr
	// Object is set if the value is the handle of a memory object or sampler. Drivers need not say which arguments
	// those are, so any value that equals a live handle counts.
	Object    records.Ref
	IsSampler bool

	// mayBeUnknown marks any other value that could be a handle. unknownReleases is the count when it was set.
	mayBeUnknown    bool
	unknownReleases uintptr
	storage         *native.Block
}

// Handle returns a value that has the size of a handle.
func (s *Setting) Handle() uintptr { return *native.At[uintptr](s.Value) }

// MayDangle reports whether the value may be the handle of an object that has no record and has been released.
func (s *Setting) MayDangle() bool {
	if !s.mayBeUnknown {
		return false
	}
	since := unknownReleases.Load() - s.unknownReleases
	for i := range min(since, ringLength) {
		if lastUnknown[(s.unknownReleases+i)%ringLength].Load() == s.Handle() {
			return true
		}
	}
	return since > ringLength
}

// page is part of a list of settings. A Setting never moves, so threads that race on a kernel corrupt no memory.
type page struct {
	settings [16]Setting
	next     atomic.Pointer[page]
}

// Kernel holds the settings of one kernel.
type Kernel struct {
	// Program is the program that the caller keeps alive for the kernel, or 0.
	Program uintptr

	arguments, execInfo atomic.Pointer[page]
	// lost counts the calls that could not be recorded. It is raised around each allocation, which may panic.
	lost atomic.Int32
}

// Add starts the record of a new kernel. If memory runs out, it calls abandon while it panics. It returns nil if
// another thread has already released the kernel.
func Add(handle uintptr, abandon func()) *Kernel {
	Kernels.Add(handle, nil, abandon)
	ref := Kernels.Ref(handle)
	if ref.IsZero() {
		return nil
	}
	if k := native.At[Kernel](ref.Attachment().Load()); k != nil {
		k.Program = 0
		k.lost.Store(0)
		k.Each(func(s *Setting) bool {
			s.Slot = 0
			return true
		})
		return k
	}
	var k *Kernel
	defer func() {
		if k == nil {
			Kernels.Forget(handle)
			abandon()
		}
	}()
	k = native.New[Kernel]()
	ref.Attachment().Store(native.AddressOf(k))
	return k
}

// Find returns a kernel's settings, or nil if it has no record.
func Find(handle uintptr) *Kernel {
	if ref := Kernels.Ref(handle); !ref.IsZero() {
		return native.At[Kernel](ref.Attachment().Load())
	}
	return nil
}

// IsComplete reports whether every call on the kernel was recorded.
func (k *Kernel) IsComplete() bool { return k.lost.Load() == 0 }

// Each visits the settings until visit returns false.
func (k *Kernel) Each(visit func(*Setting) bool) {
	for _, p := range [...]*page{k.arguments.Load(), k.execInfo.Load()} {
		for ; p != nil; p = p.next.Load() {
			for i := range p.settings {
				if s := &p.settings[i]; s.Slot != 0 && !visit(s) {
					return
				}
			}
		}
	}
}

// SetArgument records a call of clSetKernelArg that succeeded.
func (k *Kernel) SetArgument(index uint32, size, value uintptr) {
	s := k.argument(index)
	if s == nil || !k.store(s, size, value) {
		return
	}
	s.Slot, s.Index, s.Object, s.mayBeUnknown = cl.SetKernelArg, index, records.Ref{}, false
	if size != native.WordSize || value == 0 || s.Handle() == 0 {
		return
	}
	handle := s.Handle()
	// Most numbers lie outside the range of the handles, which saves two searches.
	if ^handle <= invertedLowest.Load() && handle <= highest.Load() {
		if s.Object, s.IsSampler = Memory.Ref(handle), false; s.Object.IsZero() {
			s.Object, s.IsSampler = Samplers.Ref(handle), true
		}
	}
	s.mayBeUnknown, s.unknownReleases = s.Object.IsZero() && handle >= native.SmallestPage, unknownReleases.Load()
}

// SetPointer records a call of clSetKernelArgSVMPointer that succeeded.
func (k *Kernel) SetPointer(index uint32, pointer uintptr) {
	if s := k.argument(index); s != nil {
		s.Slot, s.Index, s.Value, s.Object, s.mayBeUnknown = cl.SetKernelArgSVMPointer, index, pointer, records.Ref{}, false
	}
}

// SetExecInfo records a call of clSetKernelExecInfo that succeeded.
func (k *Kernel) SetExecInfo(param uint32, size, value uintptr) {
	for p := k.pageAt(&k.execInfo); ; p = k.pageAt(&p.next) {
		for i := range p.settings {
			if s := &p.settings[i]; s.Slot == 0 || s.Index == param {
				if k.store(s, size, value) {
					s.Slot, s.Index = cl.SetKernelExecInfo, param
				}
				return
			}
		}
	}
}

func (k *Kernel) argument(index uint32) *Setting {
	if index >= maxArguments {
		k.lost.Store(1)
		return nil
	}
	p := k.pageAt(&k.arguments)
	const length = uint32(len(p.settings))
	for range index / length {
		p = k.pageAt(&p.next)
	}
	return &p.settings[index%length]
}

func (k *Kernel) pageAt(link *atomic.Pointer[page]) *page {
	if link.Load() == nil {
		k.addPage(link)
	}
	return link.Load()
}

func (k *Kernel) addPage(link *atomic.Pointer[page]) {
	k.lost.Add(1)
	link.CompareAndSwap(nil, native.New[page]())
	k.lost.Add(-1)
}

// store copies a value, which may be NULL, into a Setting.
func (k *Kernel) store(s *Setting, size, value uintptr) bool {
	if value == 0 {
		s.Size, s.Value = size, 0
		return true
	}
	// Oclgrind accepts a pointer with the size of a local argument, and never reads it.
	if size > maxValueSize || value%native.SmallestPage+size > native.SmallestPage && !native.Readable(value, size) {
		k.lost.Store(1)
		return false
	}
	storage := s.storage
	if storage == nil || uintptr(storage.Size) < size {
		storage = k.newStorage(int(size))
		s.storage = storage
	}
	copy(storage.Bytes(), native.SliceAt[byte](value, int(size)))
	s.Size, s.Value = size, storage.Address
	return true
}

// newStorage allocates twice the size, so that values of growing size cause few allocations.
func (k *Kernel) newStorage(size int) *native.Block {
	const least = 16
	k.lost.Add(1)
	storage := native.New[native.Block]()
	*storage = native.NewBlock(max(2*size, least))
	k.lost.Add(-1)
	return storage
}
