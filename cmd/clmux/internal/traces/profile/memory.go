package profile

import (
	"cmp"
	"time"

	"clmux/internal/cl"
)

// Uploads adds up the memory objects that were made with CL_MEM_COPY_HOST_PTR. No command copies their data, so only
// the time of the calls is known.
type Uploads struct {
	Count int64         `json:"count"`
	Bytes uint64        `json:"bytes"`
	Total time.Duration `json:"total_ns"`
}

// memoryUse follows the bytes that a program holds.
type memoryUse struct{ now, peak uint64 }

func (m *memoryUse) change(from, to uint64) {
	m.now += to - from
	m.peak = max(m.peak, m.now)
}

// sharedStorage is that of a memory object with views, such as sub-buffers. It lasts until all of them are released.
type sharedStorage struct {
	owner   object
	holders int
}

// allocates reports whether a call's new object has storage of its own, and is not a view of other storage.
func (r *replay) allocates(call *Call) bool {
	const useHostPointer = 1 << 3
	switch call.Slot {
	case cl.CreateBuffer, cl.CreateBufferWithProperties:
		return call.arg("flags")&useHostPointer == 0 || !r.objects.isAlive(svmClass, call.arg("host_ptr"))
	case cl.CreateImage2D, cl.CreateImage3D, cl.CreatePipe, cl.SVMAlloc:
		return true
	case cl.CreateImage, cl.CreateImageWithProperties:
		return imageParent(call) == 0
	}
	return false
}

// addMemory fills in a new memory object or SVM allocation. The size of an image comes in a later answer.
func (r *replay) addMemory(call *Call, made *object) {
	const copyHostPointer = 1 << 5
	if r.allocates(call) {
		made.ownsStorage, made.isUpload = true, call.Slot != cl.SVMAlloc && call.arg("flags")&copyHostPointer != 0
	} else if parent := cmp.Or(call.arg("buffer"), imageParent(call)); r.objects.isAlive(cl.MemClass, parent) {
		shared := r.objects.detailOf(cl.MemClass, parent)
		if shared.storage == nil {
			shared.storage = &sharedStorage{holders: 1}
		}
		shared.storage.holders++
		made.detail = &detail{storage: shared.storage}
	}
	r.addView(call, made)
	if made.isUpload {
		r.report.Uploads.Count++
		r.report.Uploads.Total += call.End - call.Begin
	}
	r.setSize(made, call.arg("size"))
}

// releaseStorage runs when the program has released its last reference to an object.
func (r *replay) releaseStorage(gone *object) {
	if gone.detail == nil || gone.storage == nil {
		r.changeMemoryUse(gone, gone.size, 0)
		return
	}
	shared := gone.storage
	if gone.storage = nil; gone.ownsStorage {
		shared.owner = *gone
	}
	if shared.holders--; shared.holders == 0 {
		r.changeMemoryUse(&shared.owner, shared.owner.size, 0)
	}
}

func (r *replay) setSize(memory *object, size uint64) {
	if memory.isUpload {
		r.report.Uploads.Bytes += size - memory.size
	}
	r.changeMemoryUse(memory, memory.size, size)
	memory.size = size
}

func (r *replay) changeMemoryUse(memory *object, from, to uint64) {
	if !memory.ownsStorage {
		return
	}
	r.memory.change(from, to)
	// The driver chooses where the memory of a context with several devices lies.
	if devices := r.contexts[memory.context].devices; len(devices) == 1 {
		devices[0].memory.change(from, to)
	}
}

func (r *replay) resize(handle, size uint64) {
	if found, isAlive := r.objects.alive[cl.MemClass][handle]; isAlive {
		r.setSize(&found, size)
		r.objects.alive[cl.MemClass][handle] = found
	}
}
