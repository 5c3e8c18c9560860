// An OpenCL 1.0 driver whose calls do nothing but count its buffers and events.
// Its platform serves as a handle of any type.
#include "counter.h"

#include <string.h>

static fake_fn table[CLMUX_SLOTS];
static fake_object object = {.dispatch = table};
static counter state;

static cl_int succeed(void) { return CL_SUCCESS; }

static cl_int next_status(void)
{
	return state.calls_to_failure && --state.calls_to_failure == 0 ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static void *acquire(cl_int *status)
{
	if ((*status = next_status()) != CL_SUCCESS) return NULL;
	__atomic_add_fetch(&state.alive, 1, __ATOMIC_RELAXED);
	return &object;
}

static cl_int release(void)
{
	__atomic_sub_fetch(&state.alive, 1, __ATOMIC_RELAXED);
	return CL_SUCCESS;
}

static cl_int answer(const void *bytes, size_t length, size_t size, void *value, size_t *size_ret)
{
	if (value && size < length) return CL_INVALID_VALUE;
	if (value) memcpy(value, bytes, length);
	if (size_ret) *size_ret = length;
	return next_status();
}

#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), size, value, size_ret)
#define TEXT(text) answer(text, sizeof text, size, value, size_ret)
#define FOUR(text) text text text text

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int get_info(void *handle, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	switch (name) {
	case CL_PLATFORM_VERSION: case CL_DEVICE_VERSION: return TEXT("OpenCL 1.0 counter");
	case CL_PLATFORM_EXTENSIONS: return TEXT("cl_khr_icd");
	case CL_DEVICE_EXTENSIONS: return TEXT(FOUR(FOUR("cl_a_list_too_long_for_one_call ")));
	case CL_DEVICE_TYPE: return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
	case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR ... CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return ANSWER(cl_uint, 1);
	case CL_QUEUE_CONTEXT: return ANSWER(void *, &object);
	case CL_QUEUE_PROPERTIES: return ANSWER(cl_command_queue_properties, state.queue_bits);
	case CL_MEM_TYPE: return ANSWER(cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
	case CL_MEM_SIZE: return ANSWER(size_t, SIZE_MAX);
	default: return CL_INVALID_VALUE;
	}
}

static cl_int get_platforms(cl_uint size, void **list, cl_uint *count)
{
	if (size) *list = &object;
	if (count) *count = 1;
	return CL_SUCCESS;
}

static cl_int no_devices(void) { return CL_DEVICE_NOT_FOUND; }

static void *create(void) { return &object; }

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

__attribute__((constructor)) static void fill_table(void)
{
	for (int slot = 0; slot < CLMUX_clCreateSubDevicesEXT; slot++) table[slot] = (fake_fn)succeed;
	table[CLMUX_clGetPlatformInfo] = table[CLMUX_clGetDeviceInfo] = (fake_fn)get_info;
	table[CLMUX_clGetCommandQueueInfo] = table[CLMUX_clGetMemObjectInfo] = (fake_fn)get_info;
	table[CLMUX_clGetDeviceIDs] = (fake_fn)no_devices;
	table[CLMUX_clCreateCommandQueue] = table[CLMUX_clCreateSampler] = (fake_fn)create;
	table[CLMUX_clCreateImage2D] = table[CLMUX_clCreateFromGLTexture2D] = (fake_fn)create;
	table[CLMUX_clCreateBuffer] = (fake_fn)create_buffer;
	table[CLMUX_clReleaseMemObject] = table[CLMUX_clReleaseEvent] = (fake_fn)release;
	table[CLMUX_clEnqueueMarker] = (fake_fn)mark;
	table[CLMUX_clEnqueueCopyBuffer] = (fake_fn)copy;
	table[CLMUX_clEnqueueBarrier] = table[CLMUX_clEnqueueWaitForEvents] = (fake_fn)next_status;
	table[CLMUX_clEnqueueTask] = NULL;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return get_platforms;
	if (!strcmp(name, "clCreateProgramWithILKHR")) return create;
	return strcmp(name, "counter") ? NULL : &state;
}
