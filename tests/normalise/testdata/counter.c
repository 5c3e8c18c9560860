// A behaviour of the fake driver: it counts its buffers and events, and fails a chosen call.
#include "counter.h"

#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static counter state;

static void *any_object(void) { return fake_platforms[0]->public.objects; }

static cl_int next_status(void)
{
	return state.calls_to_failure && --state.calls_to_failure == 0 ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static void *acquire(cl_int *status)
{
	if ((*status = next_status()) != CL_SUCCESS) return NULL;
	__atomic_add_fetch(&state.alive, 1, __ATOMIC_RELAXED);
	return any_object();
}

static cl_int release(void)
{
	__atomic_sub_fetch(&state.alive, 1, __ATOMIC_RELAXED);
	return CL_SUCCESS;
}

#define ANSWER(type, answer) (fake_answer(&(type){answer}, sizeof(type), size, value, size_ret) ?: next_status())

static cl_int get_info(void *handle, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	switch (name) {
	case CL_QUEUE_CONTEXT: return ANSWER(void *, any_object());
	case CL_QUEUE_PROPERTIES: return ANSWER(cl_command_queue_properties, state.queue_bits);
	case CL_MEM_TYPE: return ANSWER(cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
	case CL_MEM_SIZE: return ANSWER(size_t, SIZE_MAX);
	default: return CL_INVALID_VALUE;
	}
}

static void *create_buffer(void *context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
	if (size > state.largest_buffer) state.largest_buffer = size;
	return acquire(status);
}

static cl_int mark(void *queue, void **event)
{
	cl_int status;
	if (!event) return next_status();
	void *created = acquire(&status);
	if (created) *event = created;
	return status;
}

static cl_int copy(void *queue, void *from, void *to, size_t from_offset, size_t to_offset, size_t size, cl_uint count, void **list, void **event)
{
	__atomic_add_fetch(&state.copies, 1, __ATOMIC_RELAXED);
	return mark(queue, event);
}

void fake_override(platform_state *platform)
{
	fake_fn *slots = platform->slots;
	slots[CLMUX_clGetCommandQueueInfo] = slots[CLMUX_clGetMemObjectInfo] = (fake_fn)get_info;
	slots[CLMUX_clCreateBuffer] = (fake_fn)create_buffer;
	slots[CLMUX_clReleaseMemObject] = slots[CLMUX_clReleaseEvent] = (fake_fn)release;
	slots[CLMUX_clEnqueueMarker] = (fake_fn)mark;
	slots[CLMUX_clEnqueueCopyBuffer] = (fake_fn)copy;
	slots[CLMUX_clEnqueueBarrier] = slots[CLMUX_clEnqueueWaitForEvents] = (fake_fn)next_status;
	fake_offer(platform, "counter", (fake_fn)(void *)&state);
}
