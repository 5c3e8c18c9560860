// A behaviour of the fake driver that does as little as the specification allows, and exits where a real driver could hang.
//
// - A command runs only when something waits for it. Every queue runs in order.
// - A wait flushes only its own queue. It exits if it needs another that is not flushed, an unset user event or a failed command.
// - A wait inside a callback or a native kernel exits too.
// - A read stores a 1. A task fails.
// - It complains at exit of objects that were not released.
//
// A released handle is the next to be used, or with LAZY_NEW_HANDLES the last.
#include <pthread.h>

#include "check.h"
#include "driver.h"

enum { OBJECTS = 1 << 15, LONGEST_LIST = 4 };

typedef struct object {
	fake_object self;
	cl_uint references;
	struct object *next_free;
	// Of a queue: its latest unfinished command, and the numbers of commands enqueued and flushed.
	struct object *last;
	unsigned enqueued, flushed;
	// Of an event. A user event has no queue.
	struct object *queue, *after[LONGEST_LIST + 1];
	unsigned number;
	cl_int status, outcome;
	char *output;
	clmux_native_kernel function;
	clmux_event_callback callback;
	void(CL_CALLBACK *free_function)(void *queue, cl_uint count, void **pointers, void *data);
	void *data;
} object;

#define WAIT_LIST cl_uint count, object **list, object **event
#define LOCKED __attribute__((cleanup(unlock))) int locked = pthread_mutex_lock(&mutex)

static object objects[OBJECTS], *first_free, *last_free;
static int live, callbacks_running;
static pthread_mutex_t mutex;

static void unlock(int *locked) { CHECK_OK(*locked | pthread_mutex_unlock(&mutex)); }

static object *make(cl_int *status)
{
	LOCKED;
	object *o = first_free;
	CHECK((first_free = o->next_free));
	*o = (object){.self = fake_platforms[0]->public.objects[0], .references = 1, .status = CL_SUBMITTED};
	live++;
	if (status) *status = CL_SUCCESS;
	return o;
}

static cl_int retain(object *o)
{
	LOCKED;
	CHECK(o->references++);
	return CL_SUCCESS;
}

static cl_int release(object *o)
{
	LOCKED;
	CHECK(o->references);
	if (--o->references) return CL_SUCCESS;
	if (o->queue) release(o->queue);
	if (getenv("LAZY_NEW_HANDLES"))
		last_free = last_free->next_free = o;
	else
		o->next_free = first_free, first_free = o;
	live--;
	return CL_SUCCESS;
}

static void end(object *e, cl_int status)
{
	callbacks_running++;
	if (e->function) e->function(NULL);
	if (e->free_function) e->free_function(e->queue, 0, NULL, NULL);
	e->status = status;
	if (e->callback) e->callback((cl_event)e, status, e->data);
	callbacks_running--;
}

static void run(object *e)
{
	if (e->status == CL_COMPLETE) return;
	const bool is_user_event = !e->queue, has_failed = e->status < 0;
	CHECK(!is_user_event && !has_failed);
	CHECK(e->number <= e->queue->flushed);
	for (object **earlier = e->after; earlier <= e->after + LONGEST_LIST && *earlier; earlier++) run(*earlier), release(*earlier);
	if (e->output) *e->output = 1;
	end(e, e->outcome);
	if (e->queue->last == e) e->queue->last = NULL;
	release(e);
}

static cl_int flush(object *queue)
{
	LOCKED;
	queue->flushed = queue->enqueued;
	return CL_SUCCESS;
}

static cl_int wait_for(cl_uint count, object **list)
{
	LOCKED;
	CHECK(count == 1 && !callbacks_running);
	if (list[0]->queue) flush(list[0]->queue);
	run(list[0]);
	return list[0]->status == CL_COMPLETE ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

static cl_int finish(object *queue)
{
	LOCKED;
	flush(queue);
	while (queue->last) run(queue->last), flush(queue);
	return CL_SUCCESS;
}

// Adds a command that does what work says.
static cl_int add(object *queue, object work, WAIT_LIST)
{
	LOCKED;
	if (count > LONGEST_LIST || (count && !list)) return CL_INVALID_EVENT_WAIT_LIST;
	object *e = make(NULL);
	e->queue = queue, e->number = ++queue->enqueued, e->output = work.output, e->function = work.function, e->outcome = work.outcome;
	e->free_function = work.free_function;
	retain(queue);
	for (cl_uint i = 0; i < count; i++) retain(e->after[i] = list[i]);
	if (queue->last) retain(e->after[count] = queue->last);
	queue->last = e;
	if (event) retain(*event = e);
	return CL_SUCCESS;
}

// The program's functions, which the next call that enqueues runs before and after it adds its command.
static fake_fn before_next, after_next;

static void interrupt_next(fake_fn before, fake_fn after) { before_next = before, after_next = after; }

static void let_others_in(fake_fn *function)
{
	const fake_fn once = __atomic_exchange_n(function, NULL, __ATOMIC_RELAXED);
	once ? once() : (void)sched_yield();
}

static cl_int enqueue(object *queue, object work, WAIT_LIST)
{
	let_others_in(&before_next);
	const cl_int status = add(queue, work, count, list, event);
	let_others_in(&after_next);
	return status;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int read_buffer(object *queue, void *buffer, cl_bool blocks, size_t offset, size_t size, char *output, WAIT_LIST)
{
	return buffer ? enqueue(queue, (object){.output = output}, count, list, event) : CL_INVALID_MEM_OBJECT;
}

static cl_int native_kernel(object *queue, clmux_native_kernel function, void *args, size_t size, cl_uint buffers, void *buffer_list, void *places, WAIT_LIST)
{
	return enqueue(queue, (object){.function = function}, count, list, event);
}

static cl_int svm_free(object *queue, cl_uint pointers, void *pointer_list, void(CL_CALLBACK *function)(void *, cl_uint, void **, void *), void *data, WAIT_LIST)
{
	return enqueue(queue, (object){.free_function = function}, count, list, event);
}

static cl_int task(object *queue, void *kernel, WAIT_LIST) { return enqueue(queue, (object){.outcome = CL_OUT_OF_RESOURCES}, count, list, event); }
static cl_int marker(object *queue, WAIT_LIST) { return enqueue(queue, (object){0}, count, list, event); }
static cl_int old_marker(object *queue, object **event) { return event ? marker(queue, 0, NULL, event) : CL_INVALID_VALUE; }
static cl_int old_wait(object *queue, cl_uint count, object **list) { return marker(queue, count, list, NULL); }
static cl_int old_barrier(object *queue) { return marker(queue, 0, NULL, NULL); }
static void *make_queue(void *context, void *device, cl_command_queue_properties properties, cl_int *status) { return make(status); }
static void *make_queue_with_list(void *context, void *device, void *properties, cl_int *status) { return make(status); }
static void *make_user_event(void *context, cl_int *status) { return make(status); }
static void *make_fence_event(void *context, void *fence, cl_int *status) { return make(status); }
static cl_int kernel_info(void *kernel, cl_uint name, size_t size, void *value, size_t *size_ret) { return fake_answer("faulty", 7, size, value, size_ret); }

static cl_int set_status(object *e, cl_int status)
{
	LOCKED;
	if (status > CL_COMPLETE) return CL_INVALID_VALUE;
	if (e->status != CL_SUBMITTED) return CL_INVALID_OPERATION;
	end(e, status);
	return CL_SUCCESS;
}

static cl_int set_callback(object *e, cl_int type, clmux_event_callback callback, void *data)
{
	LOCKED;
	if (type != CL_COMPLETE || !callback) return CL_INVALID_VALUE;
	e->callback = callback, e->data = data;
	if (e->status <= CL_COMPLETE) end(e, e->status);
	return CL_SUCCESS;
}

static cl_int event_info(object *e, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	LOCKED;
	switch (name) {
	case CL_EVENT_COMMAND_QUEUE: return fake_answer(&e->queue, sizeof e->queue, size, value, size_ret);
	case CL_EVENT_COMMAND_EXECUTION_STATUS: return fake_answer(&e->status, sizeof e->status, size, value, size_ret);
	case CL_EVENT_REFERENCE_COUNT: return fake_answer(&e->references, sizeof e->references, size, value, size_ret);
	}
	return CL_INVALID_VALUE;
}

__attribute__((destructor)) static void complain(void)
{
	if (live) fprintf(stderr, "lazy: %d objects were not released\n", live);
}

void fake_override(platform_state *state)
{
	pthread_mutexattr_t recursive;
	CHECK_OK(pthread_mutexattr_init(&recursive) | pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE) | pthread_mutex_init(&mutex, &recursive));
	for (int i = 1; i < OBJECTS; i++) objects[i - 1].next_free = &objects[i];
	first_free = objects, last_free = &objects[OBJECTS - 1];

	fake_fn *slots = state->slots;
	slots[CLMUX_clCreateCommandQueue] = (fake_fn)make_queue, slots[CLMUX_clCreateUserEvent] = (fake_fn)make_user_event;
	slots[CLMUX_clCreateEventFromGLsyncKHR] = (fake_fn)make_fence_event;
	slots[CLMUX_clRetainCommandQueue] = slots[CLMUX_clRetainEvent] = (fake_fn)retain;
	slots[CLMUX_clReleaseCommandQueue] = slots[CLMUX_clReleaseEvent] = (fake_fn)release;
	slots[CLMUX_clFlush] = (fake_fn)flush, slots[CLMUX_clFinish] = (fake_fn)finish, slots[CLMUX_clWaitForEvents] = (fake_fn)wait_for;
	slots[CLMUX_clEnqueueReadBuffer] = (fake_fn)read_buffer, slots[CLMUX_clEnqueueNativeKernel] = (fake_fn)native_kernel, slots[CLMUX_clEnqueueTask] = (fake_fn)task;
	slots[CLMUX_clEnqueueSVMFree] = (fake_fn)svm_free;
	slots[CLMUX_clEnqueueMarkerWithWaitList] = slots[CLMUX_clEnqueueBarrierWithWaitList] = (fake_fn)marker;
	slots[CLMUX_clEnqueueMarker] = (fake_fn)old_marker, slots[CLMUX_clEnqueueWaitForEvents] = (fake_fn)old_wait, slots[CLMUX_clEnqueueBarrier] = (fake_fn)old_barrier;
	slots[CLMUX_clSetUserEventStatus] = (fake_fn)set_status, slots[CLMUX_clSetEventCallback] = (fake_fn)set_callback;
	slots[CLMUX_clGetEventInfo] = (fake_fn)event_info, slots[CLMUX_clGetKernelInfo] = (fake_fn)kernel_info;
	fake_offer(state, "clEnqueueMarkerFAKE", (fake_fn)marker);
	fake_offer(state, "clEnqueueWaitSemaphoresKHR", (fake_fn)marker);
	fake_offer(state, "clInterruptNextFAKE", (fake_fn)interrupt_next);
	fake_offer(state, "clCreateQueueFAKE", (fake_fn)make_queue_with_list);
}
