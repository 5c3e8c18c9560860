// A driver with the worst habits of real ones. It is not thread-safe, and complains on standard error about what would harm one of them.
//
// - A command runs only when a wait needs it, or when its queue is flushed. Nobody may ask about it before, or from inside a callback.
// - An event keeps its queue, its wait list, and its command's buffer or kernel, until its last release. A program with a kernel cannot be built.
// - Every error goes to the context's callback.
// - The core function for queues with properties is a stub, and the extension's works. It drops the properties that it does not know.
//
// With STRICT_AS_RUSTICL it has that driver's name, and times on any queue. With STRICT_WRITES_LATER a blocking write returns before it runs.
// With STRICT_IGNORES_PROPERTIES, clSetCommandQueueProperty succeeds and does nothing.
#define clGetExtensionFunctionAddress look_up_in_clocked
#include "clocked.c"
#undef clGetExtensionFunctionAddress

#include <stdio.h>

typedef struct counted {
	object base;
	struct counted *kept, *queue, *earlier, *awaited[4];
	clmux_mem_destructor_callback destructor;
	cl_uint kernels;
	bool is_kernel, follows_all, leads_all;
} counted;

static clmux_context_callback notify;
static counted *latest;
static int callbacks_running;

static cl_int refuse(cl_int status)
{
	if (status != CL_SUCCESS && notify) notify("refused", NULL, 0, NULL);
	return status;
}

static counted *make_counted(counted *kept, cl_int *status)
{
	counted *made = calloc(1, sizeof *made);
	made->base = (object){.dispatch = table, .references = 1};
	if ((made->kept = kept)) kept->base.references++;
	if (status) *status = CL_SUCCESS;
	return made;
}

static cl_int CL_API_CALL release_counted(counted *o)
{
	if (!o || --o->base.references) return CL_SUCCESS;
	if (o->is_kernel) o->kept->kernels--;
	release_counted(o->kept);
	release_counted(o->queue);
	for (counted **awaited = o->awaited; *awaited; awaited++) release_counted(*awaited);
	callbacks_running++;
	if (o->destructor) o->destructor((cl_mem)o, NULL);
	callbacks_running--;
	return CL_SUCCESS;
}

static void check_question(counted *about)
{
	if (!about->base.references) fputs("strict: a question about a freed object\n", stderr);
	if (callbacks_running) fputs("strict: a question from inside a callback\n", stderr);
}

static void check_event_question(counted *event)
{
	check_question(event);
	if (event->base.status > CL_COMPLETE) fputs("strict: a question about an unfinished command\n", stderr);
}

static cl_int CL_API_CALL strict_info(QUERY)
{
	const void *only_device = &device, *only_platform = &platform;
	const cl_ulong known[] = {CL_QUEUE_PROPERTIES, o->bits, 0};
	const cl_uint one = 1;
	if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) check_event_question((counted *)o);
	else if (o != &platform && o != &device) check_question((counted *)o);
	switch (name) {
	case CL_PLATFORM_VERSION: case CL_DEVICE_VERSION: return TEXT("OpenCL 3.0 strict");
	case CL_PLATFORM_NAME: return TEXT(getenv("STRICT_AS_RUSTICL") ? "rusticl" : "strict");
	case CL_DEVICE_PLATFORM: return ANSWER(only_platform);
	case CL_PROGRAM_REFERENCE_COUNT: return ANSWER(o->references);
	case CL_MEM_ASSOCIATED_MEMOBJECT: return ANSWER(((counted *)o)->kept);
	case CL_QUEUE_PROPERTIES_ARRAY: return fake_answer(known, o->bits ? sizeof known : 0, size, out, size_ret);
	case CL_PROGRAM_DEVICES: return ANSWER(only_device);
	case CL_KERNEL_NUM_ARGS: return ANSWER(one);
	default: return refuse(info(o, name, size, out, size_ret));
	}
}

static cl_int CL_API_CALL strict_profiling(QUERY)
{
	const cl_ulong time = o->start + (name == CL_PROFILING_COMMAND_END ? o->size : 0);
	check_event_question((counted *)o);
	return getenv("STRICT_AS_RUSTICL") ? ANSWER(time) : refuse(profiling(o, name, size, out, size_ret));
}

static cl_int CL_API_CALL part_info(counted *o, uintptr_t part, cl_uint name, size_t size, void *out, size_t *size_ret)
{
	check_question(o);
	return name == CL_PROGRAM_BUILD_LOG ? TEXT("error: asked to fail") : refuse(CL_INVALID_VALUE);
}

static void run(counted *event);

// Runs a queue's commands from one of them backwards, the oldest first.
static void run_queue(counted *queue, counted *from, bool barriers_only)
{
	size_t count = 0;
	for (counted *event = from; event; event = event->earlier) count++;
	counted **due = calloc(count + 1, sizeof *due);
	count = 0;
	for (counted *event = from; event; event = event->earlier) {
		if (event->queue != queue || (barriers_only && !event->leads_all)) continue;
		due[count++] = event;
	}
	while (count) run(due[--count]);
	free(due);
}

static void run(counted *event)
{
	if (event->base.status == CL_COMPLETE) return;
	const counted *before = event->earlier;
	if (!before || before->queue != event->queue || !before->follows_all || before->base.status != CL_COMPLETE) {
		run_queue(event->queue, event->earlier, !event->follows_all);
	}
	for (counted **awaited = event->awaited; *awaited; awaited++) run(*awaited);
	event->base.start = now, now += event->base.size, event->base.status = CL_COMPLETE;
	callbacks_running++;
	if (event->base.callback) event->base.callback((cl_event)event, CL_COMPLETE, event->base.user_data);
	callbacks_running--;
	release_counted(event);
}

static cl_int add(counted *queue, counted *used, cl_uint count, counted **waits, counted **event)
{
	counted *made = make_counted(used, NULL);
	made->base.queue = &queue->base, made->base.size = 1, made->base.status = CL_QUEUED;
	made->queue = queue, made->earlier = latest, made->follows_all = !(queue->base.bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	queue->base.references++;
	for (cl_uint i = 0; i < count; i++) made->awaited[i] = waits[i], waits[i]->base.references++;
	if (event) *event = made, made->base.references++;
	latest = made;
	return CL_SUCCESS;
}

#undef WAITS
#define WAITS cl_uint count, counted **waits, counted **event

static cl_int CL_API_CALL strict_launch(counted *queue, counted *kernel, cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local, WAITS)
{
	return local ? refuse(CL_INVALID_WORK_GROUP_SIZE) : add(queue, kernel, count, waits, event);
}

static cl_int CL_API_CALL strict_read(counted *queue, counted *buffer, cl_bool blocks, size_t offset, size_t size, void *host, WAITS)
{
	add(queue, buffer, count, waits, event);
	if (blocks) run(latest);
	return CL_SUCCESS;
}

static cl_int CL_API_CALL strict_write(counted *queue, counted *buffer, cl_bool blocks, size_t offset, size_t size, void *host, WAITS)
{
	return strict_read(queue, buffer, blocks && !getenv("STRICT_WRITES_LATER"), offset, size, host, count, waits, event);
}

static cl_int CL_API_CALL marker(counted *queue, WAITS)
{
	add(queue, NULL, count, waits, event);
	latest->follows_all |= count == 0;
	return CL_SUCCESS;
}

static cl_int CL_API_CALL barrier(counted *queue, WAITS)
{
	marker(queue, count, waits, event);
	latest->leads_all = true;
	return CL_SUCCESS;
}

static cl_int CL_API_CALL set_property(counted *queue, cl_ulong bits, cl_bool enables, cl_ulong *old)
{
	if (old) *old = queue->base.bits;
	if (!getenv("STRICT_IGNORES_PROPERTIES")) queue->base.bits = enables ? queue->base.bits | bits : queue->base.bits & ~bits;
	return CL_SUCCESS;
}

static cl_int CL_API_CALL old_barrier(counted *queue) { return barrier(queue, 0, NULL, NULL); }
static cl_int CL_API_CALL flush(counted *queue) { return run_queue(queue, latest, false), CL_SUCCESS; }
static cl_int CL_API_CALL release_queue(counted *queue) { return flush(queue), release_counted(queue); }
static cl_int CL_API_CALL set_destructor(counted *o, clmux_mem_destructor_callback destructor, void *data) { return o->destructor = destructor, CL_SUCCESS; }
static counted *CL_API_CALL strict_program(object *context, cl_uint count, void *texts, void *lengths, cl_int *status) { return make_counted(NULL, status); }
static counted *CL_API_CALL strict_buffer(object *context, cl_ulong flags, size_t size, void *host, cl_int *status) { return make_counted(NULL, status); }

static counted *CL_API_CALL sub_buffer(counted *parent, cl_ulong flags, cl_uint type, const void *region, cl_int *status) { return make_counted(parent, status); }

static cl_int CL_API_CALL strict_wait(cl_uint count, counted **events)
{
	while (count) run(events[--count]);
	return CL_SUCCESS;
}

static object *CL_API_CALL strict_context(void *list, cl_uint count, void *devices, clmux_context_callback callback, void *data, cl_int *status)
{
	notify = callback;
	return make(status);
}

static counted *CL_API_CALL strict_queue(object *context, object *on, cl_ulong bits, cl_int *status)
{
	if (bits > (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)) return *status = refuse(CL_INVALID_VALUE), NULL;
	counted *made = make_counted(NULL, status);
	made->base.bits = bits;
	return made;
}

static counted *CL_API_CALL extension_queue(object *context, object *on, const cl_ulong *list, cl_int *status)
{
	while (list && *list && *list != CL_QUEUE_PROPERTIES) list += 2;
	return strict_queue(context, on, list && *list ? list[1] : 0, status);
}

static counted *CL_API_CALL stub_queue(object *context, object *on, const cl_ulong *list, cl_int *status) { return *status = refuse(CL_INVALID_OPERATION), NULL; }

static counted *CL_API_CALL strict_kernel(counted *program, const char *name, cl_int *status)
{
	counted *made = make_counted(program, status);
	made->is_kernel = true, program->kernels++;
	strncpy(made->base.name, name, sizeof made->base.name - 1);
	return made;
}

static cl_int CL_API_CALL strict_build(counted *program, cl_uint count, void *devices, const char *options, clmux_program_callback built, void *data)
{
	if (program->kernels) return refuse(CL_INVALID_OPERATION);
	if (built) built((cl_program)program, data);
	return options && !strcmp(options, "-fail") ? refuse(CL_BUILD_PROGRAM_FAILURE) : CL_SUCCESS;
}

static counted *CL_API_CALL strict_link(object *context, cl_uint count, void *devices, const char *options, cl_uint inputs, void *programs, clmux_program_callback built, void *data, cl_int *status)
{
	counted *made = make_counted(NULL, NULL);
	if (built) built((cl_program)made, data);
	return *status = refuse(CL_LINK_PROGRAM_FAILURE), made;
}

static void *CL_API_CALL look_up(object *of, const char *name) { return strcmp(name, "clCreateCommandQueueWithPropertiesKHR") ? NULL : (void *)extension_queue; }

static cl_int CL_API_CALL strict_platforms(cl_uint room, object **list, cl_uint *count)
{
	const cl_int status = platforms(room, list, count);
#define STRICT(type) SLOT(Release##type, release_counted), SLOT(Get##type##Info, strict_info)
	STRICT(MemObject), STRICT(Program), STRICT(Kernel), STRICT(Event), SLOT(ReleaseCommandQueue, release_queue), SLOT(GetCommandQueueInfo, strict_info);
	SLOT(GetEventProfilingInfo, strict_profiling), SLOT(GetProgramBuildInfo, part_info), SLOT(GetKernelArgInfo, part_info), SLOT(GetKernelWorkGroupInfo, part_info);
	SLOT(CreateContext, strict_context), SLOT(CreateCommandQueue, strict_queue), SLOT(CreateCommandQueueWithProperties, stub_queue), SLOT(CreateBuffer, strict_buffer);
	SLOT(CreateProgramWithSource, strict_program), SLOT(BuildProgram, strict_build), SLOT(LinkProgram, strict_link), SLOT(CreateKernel, strict_kernel);
	SLOT(EnqueueNDRangeKernel, strict_launch), SLOT(EnqueueReadBuffer, strict_read), SLOT(EnqueueWriteBuffer, strict_write);
	SLOT(EnqueueMarkerWithWaitList, marker), SLOT(EnqueueBarrierWithWaitList, barrier), SLOT(EnqueueBarrier, old_barrier);
	SLOT(GetPlatformInfo, strict_info), SLOT(GetDeviceInfo, strict_info), SLOT(CreateSubBuffer, sub_buffer), SLOT(SetCommandQueueProperty, set_property), SLOT(Flush, flush), SLOT(Finish, flush), SLOT(WaitForEvents, strict_wait);
	SLOT(SetMemObjectDestructorCallback, set_destructor), SLOT(SetProgramReleaseCallback, set_destructor), SLOT(GetExtensionFunctionAddressForPlatform, look_up);
	return status;
}

FAKE_EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name)
{
	return !strcmp(name, "clIcdGetPlatformIDsKHR") ? (void *)strict_platforms : look_up_in_clocked(name) ? (void *)strict_info : NULL;
}
