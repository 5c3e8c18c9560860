// A driver with reference counts, events and a device clock, for targets that have no real one. It is not thread-safe.
// A command runs once it is waited for. A kernel takes a nanosecond for each work-item, and a transfer one for each byte.
#include "support.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

typedef struct object {
	const fake_fn *dispatch;
	cl_uint references;
	struct object *queue, *next, *gate;
	cl_ulong bits, size, start;
	cl_int status;
	char name[64];
	clmux_event_callback callback;
	void *user_data;
} object;

static fake_fn table[CLMUX_SLOTS];
static object platform = {.dispatch = table}, device = {.dispatch = table}, *pending, **last = &pending;
static cl_ulong now = 1ull << 40;

#define ANSWER(value) fake_answer(&(value), sizeof(value), size, out, size_ret)
#define TEXT(text) fake_answer(text, strlen(text) + 1, size, out, size_ret)
#define QUERY object *o, cl_uint name, size_t size, void *out, size_t *size_ret
#define WAITS cl_uint count, object **waits, object **event

// Nothing is freed, so a released handle is refused and does not crash.
static object *make(cl_int *status)
{
	object *made = calloc(1, sizeof *made);
	made->dispatch = table;
	made->references = 1;
	if (status) *status = CL_SUCCESS;
	return made;
}

static cl_int CL_API_CALL retain(object *o) { return o->references ? o->references++, CL_SUCCESS : CL_INVALID_VALUE; }
static cl_int CL_API_CALL release(object *o) { return o->references ? o->references--, CL_SUCCESS : CL_INVALID_VALUE; }

static cl_int CL_API_CALL info(QUERY)
{
	const void *only_device = &device;
	const cl_ulong gpu = CL_DEVICE_TYPE_GPU;
	switch (name) {
	case CL_PLATFORM_VERSION: case CL_DEVICE_VERSION: return TEXT("OpenCL 1.2 clocked");
	case CL_PLATFORM_EXTENSIONS: case CL_DEVICE_EXTENSIONS: return TEXT("cl_khr_icd");
	case CL_PLATFORM_NAME: case CL_PLATFORM_ICD_SUFFIX_KHR: return TEXT("clocked");
	case CL_DEVICE_NAME: return TEXT("clocked \x1b[2J\"device\"");
	case CL_DEVICE_TYPE: return ANSWER(gpu);
	case CL_CONTEXT_DEVICES: case CL_QUEUE_DEVICE: return ANSWER(only_device);
	case CL_QUEUE_CONTEXT: case CL_EVENT_COMMAND_QUEUE: return ANSWER(o->queue);
	case CL_QUEUE_PROPERTIES: return ANSWER(o->bits);
	case CL_KERNEL_FUNCTION_NAME: return TEXT(o->name);
	case CL_EVENT_COMMAND_EXECUTION_STATUS: return ANSWER(o->status);
	case CL_CONTEXT_REFERENCE_COUNT: case CL_QUEUE_REFERENCE_COUNT: case CL_EVENT_REFERENCE_COUNT: case CL_MEM_REFERENCE_COUNT:
		return o->references ? ANSWER(o->references) : CL_INVALID_VALUE;
	default: return CL_INVALID_VALUE;
	}
}

static cl_int CL_API_CALL profiling(QUERY)
{
	const cl_ulong time = o->start + (name == CL_PROFILING_COMMAND_END ? o->size : 0);
	return o->status == CL_COMPLETE && o->queue->bits & CL_QUEUE_PROFILING_ENABLE ? ANSWER(time) : CL_PROFILING_INFO_NOT_AVAILABLE;
}

static cl_int CL_API_CALL finish(object *unused)
{
	for (object *event; (event = pending);) {
		while (event->gate && *(volatile cl_int *)&event->gate->status > 0) continue;
		if (!(pending = event->next)) last = &pending;
		event->start = now;
		now += event->size;
		event->status = CL_COMPLETE;
		if (event->callback) event->callback((cl_event)event, CL_COMPLETE, event->user_data);
	}
	return CL_SUCCESS;
}

static cl_int enqueue(object *queue, cl_ulong size, bool blocks, WAITS)
{
	object *made = *last = make(NULL);
	last = &made->next;
	made->queue = queue, made->size = size, made->status = CL_QUEUED, made->gate = count ? waits[0] : NULL;
	if (event) *event = made;
	return blocks ? finish(queue) : CL_SUCCESS;
}

static cl_int CL_API_CALL launch(object *queue, object *kernel, cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local, WAITS)
{
	return enqueue(queue, global[0], false, count, waits, event);
}

static cl_int CL_API_CALL transfer(object *queue, object *buffer, cl_bool blocks, size_t offset, size_t size, void *host, WAITS)
{
	return enqueue(queue, size, blocks, count, waits, event);
}

static cl_int CL_API_CALL wait_for(cl_uint count, object **events) { return finish(NULL); }
static cl_int CL_API_CALL set_status(object *event, cl_int status) { return event->status = status, CL_SUCCESS; }
static cl_int CL_API_CALL set_arg(object *kernel, cl_uint index, size_t size, const void *value) { return CL_SUCCESS; }
static cl_int CL_API_CALL build(object *program, cl_uint count, void *devices, const char *options, void *notify, void *data) { return CL_SUCCESS; }
static object *CL_API_CALL context(void *list, cl_uint count, void *devices, void *notify, void *data, cl_int *status) { return make(status); }
static object *CL_API_CALL program(object *context, cl_uint count, void *texts, void *lengths, cl_int *status) { return make(status); }

static cl_int CL_API_CALL set_callback(object *event, cl_int when, clmux_event_callback callback, void *user_data)
{
	if (event->status == CL_COMPLETE) callback((cl_event)event, CL_COMPLETE, user_data);
	else event->callback = callback, event->user_data = user_data;
	return CL_SUCCESS;
}

static object *CL_API_CALL user_event(object *context, cl_int *status)
{
	object *made = make(status);
	made->status = CL_SUBMITTED;
	return made;
}

static object *CL_API_CALL queue(object *context, object *on, cl_ulong bits, cl_int *status)
{
	object *made = make(status);
	made->bits = bits, made->queue = context;
	return made;
}

static object *CL_API_CALL kernel(object *program, const char *name, cl_int *status)
{
	object *made = make(status);
	strncpy(made->name, name, sizeof made->name - 1);
	return made;
}

static object *CL_API_CALL buffer(object *context, cl_ulong flags, size_t size, const volatile char *host, cl_int *status)
{
	if (flags & CL_MEM_COPY_HOST_PTR) (void)*host;
	return make(status);
}

static cl_int list_one(object *one, object **list, cl_uint *count)
{
	if (list) *list = one;
	if (count) *count = 1;
	return CL_SUCCESS;
}

static cl_int CL_API_CALL devices(object *of, cl_ulong type, cl_uint room, object **list, cl_uint *count) { return list_one(&device, list, count); }

static cl_int CL_API_CALL platforms(cl_uint room, object **list, cl_uint *count)
{
#define SLOT(name, function) table[CLMUX_cl##name] = (fake_fn)function
#define COUNTED(type) SLOT(Retain##type, retain), SLOT(Release##type, release), SLOT(Get##type##Info, info)
	COUNTED(Context), COUNTED(CommandQueue), COUNTED(MemObject), COUNTED(Program), COUNTED(Kernel), COUNTED(Event);
	SLOT(GetPlatformInfo, info), SLOT(GetDeviceInfo, info), SLOT(GetDeviceIDs, devices), SLOT(GetEventProfilingInfo, profiling);
	SLOT(CreateContext, context), SLOT(CreateCommandQueue, queue), SLOT(CreateBuffer, buffer), SLOT(CreateUserEvent, user_event);
	SLOT(CreateProgramWithSource, program), SLOT(BuildProgram, build), SLOT(CreateKernel, kernel), SLOT(SetKernelArg, set_arg);
	SLOT(EnqueueNDRangeKernel, launch), SLOT(EnqueueReadBuffer, transfer), SLOT(EnqueueWriteBuffer, transfer);
	SLOT(Finish, finish), SLOT(WaitForEvents, wait_for), SLOT(SetUserEventStatus, set_status), SLOT(SetEventCallback, set_callback);
	return list_one(&platform, list, count);
}

FAKE_EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name)
{
	return !strcmp(name, "clIcdGetPlatformIDsKHR") ? (void *)platforms : !strcmp(name, "clGetPlatformInfo") ? (void *)info : NULL;
}
