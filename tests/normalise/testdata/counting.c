// A lock-free behaviour of the fake driver: queues, memory objects, samplers and events are reference-counted and
// destroyed. A sub-buffer retains its buffer, and an event its queue. Every query for a property list fails.
//
// A new object takes the first free address. With COUNTING_SCATTERS set, it takes the one unused for longest.
// With COUNTING_HIDES set, a queue's count leaves out its events' references. With COUNTING_EXTENSION set, look-up
// offers clCreateCommandQueueWithPropertiesKHR. With COUNTING_STUB set, the core function of that name always fails.
#include <stdlib.h>

#include "driver.h"

enum { OBJECTS = 1 << 17 };

typedef struct object {
	fake_object self;
	unsigned taken, references, dependents;
	struct object *parent;
	clmux_mem_destructor_callback destructor;
	void *user_data;
} object;

#define ADD(variable, amount) __atomic_add_fetch(&(variable), amount, __ATOMIC_ACQ_REL)

static object objects[OBJECTS];
static unsigned last_scattered;
static bool scatters, hides;

static cl_int retain(object *o)
{
	if (ADD(o->references, 1) == 1) abort();
	return CL_SUCCESS;
}

static cl_int release(object *o)
{
	if (ADD(o->references, -1) > 0) return CL_SUCCESS;
	object *parent = o->parent;
	if (o->destructor) o->destructor((cl_mem)o, o->user_data);
	__atomic_store_n(&o->taken, 0, __ATOMIC_RELEASE);
	if (!parent) return CL_SUCCESS;
	ADD(parent->dependents, -1);
	return release(parent);
}

static void *create(object *parent, cl_int *status)
{
	object *o;
	unsigned index = 0;
	do o = &objects[(scatters ? ADD(last_scattered, 1) : index++) % OBJECTS];
	while (__atomic_exchange_n(&o->taken, 1, __ATOMIC_ACQUIRE));
	o->self = fake_platforms[0]->public.objects[0];
	o->references = 1, o->parent = parent, o->destructor = NULL;
	if (parent) retain(parent), ADD(parent->dependents, 1);
	if (status) *status = CL_SUCCESS;
	return o;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *queue(void *context, void *device, cl_ulong bits, cl_int *status) { return create(NULL, status); }
static void *queue_from_list(void *context, void *device, void *list, cl_int *status) { return create(NULL, status); }
static void *no_queue(void *context, void *device, void *list, cl_int *status) { return *status = CL_INVALID_OPERATION, NULL; }
static void *sampler(void *context, cl_bool normalized, cl_uint addressing, cl_uint filter, cl_int *status) { return create(NULL, status); }
static void *sampler_from_list(void *context, void *list, cl_int *status) { return create(NULL, status); }
static void *buffer(void *context, cl_ulong flags, size_t size, void *host, cl_int *status) { return create(NULL, status); }
static void *sub_buffer(object *parent, cl_ulong flags, cl_uint type, void *region, cl_int *status) { return create(parent, status); }

static cl_int marker(object *queue, void **event)
{
	*event = create(queue, NULL);
	return CL_SUCCESS;
}

static cl_int set_destructor(object *o, clmux_mem_destructor_callback destructor, void *user_data)
{
	o->destructor = destructor, o->user_data = user_data;
	return CL_SUCCESS;
}

static cl_int info(object *o, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	const cl_uint count = ADD(o->references, 0) - (hides ? ADD(o->dependents, 0) : 0);
	if (name == CL_QUEUE_REFERENCE_COUNT) return fake_answer(&count, sizeof count, size, value, size_ret);
	if (name == CL_MEM_ASSOCIATED_MEMOBJECT || name == CL_EVENT_COMMAND_QUEUE) return fake_answer(&o->parent, sizeof o->parent, size, value, size_ret);
	return CL_INVALID_VALUE;
}

void fake_override(platform_state *state)
{
	scatters = getenv("COUNTING_SCATTERS"), hides = getenv("COUNTING_HIDES");
	// Touch every page now, so that the driver's own resident memory does not grow later.
	if (scatters) memset(objects, 0, sizeof objects);
	fake_fn *slots = state->slots;
	slots[CLMUX_clCreateCommandQueue] = (fake_fn)queue;
	slots[CLMUX_clCreateCommandQueueWithProperties] = getenv("COUNTING_STUB") ? (fake_fn)no_queue : (fake_fn)queue_from_list;
	slots[CLMUX_clCreateSampler] = (fake_fn)sampler;
	slots[CLMUX_clCreateSamplerWithProperties] = (fake_fn)sampler_from_list;
	slots[CLMUX_clCreateBuffer] = (fake_fn)buffer;
	slots[CLMUX_clCreateSubBuffer] = (fake_fn)sub_buffer;
	slots[CLMUX_clEnqueueMarker] = (fake_fn)marker;
	slots[CLMUX_clSetMemObjectDestructorCallback] = (fake_fn)set_destructor;
	slots[CLMUX_clRetainCommandQueue] = slots[CLMUX_clRetainMemObject] = slots[CLMUX_clRetainSampler] = (fake_fn)retain;
	slots[CLMUX_clReleaseCommandQueue] = slots[CLMUX_clReleaseMemObject] = slots[CLMUX_clReleaseSampler] = slots[CLMUX_clReleaseEvent] = (fake_fn)release;
	slots[CLMUX_clGetCommandQueueInfo] = slots[CLMUX_clGetMemObjectInfo] = slots[CLMUX_clGetSamplerInfo] = slots[CLMUX_clGetEventInfo] = (fake_fn)info;
	fake_offer(state, "createUnseenBuffer", (fake_fn)buffer);
	if (getenv("COUNTING_EXTENSION")) fake_offer(state, "clCreateCommandQueueWithPropertiesKHR", (fake_fn)queue_from_list);
}
