// A behaviour of the fake driver: objects are reference-counted, and take the free address that has been unused for
// longest. A kernel does not retain its program. Using a destroyed program, or a destroyed buffer as argument 0, aborts.
// Look-up offers extension functions, and "kernelsState" gives the structure of kernels.h.
#include "kernels.h"

#include <stdlib.h>

#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ADD(variable, amount) __atomic_add_fetch(&(variable), amount, __ATOMIC_ACQ_REL)

enum { OBJECTS = 1 << 12 };

static counted objects[OBJECTS];
static unsigned last;
static kernels_state state;

static void *create(cl_int *status)
{
	counted *o;
	do o = &objects[ADD(last, 1) % OBJECTS];
	while (!__atomic_compare_exchange_n(&o->references, &(unsigned){0}, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
	o->self = fake_platforms[0]->public.objects[0];
	o->buffer = NULL;
	ADD(state.alive, 1);
	if (status) *status = CL_SUCCESS;
	return o;
}

static cl_int retain(counted *o)
{
	if (ADD(o->references, 1) == 1) abort();
	return CL_SUCCESS;
}

static cl_int release(counted *o)
{
	const unsigned left = ADD(o->references, -1);
	if (left == -1u) abort();
	if (left == 0) ADD(state.alive, -1);
	return CL_SUCCESS;
}

static void *kernel(counted *program, const char *name, cl_int *status)
{
	if (!ADD(program->references, 0)) abort();
	counted *k = create(status);
	k->program = program;
	return k;
}

static void *program(void *context, cl_uint count, void *strings, void *lengths, cl_int *status) { return create(status); }
static void *buffer(void *context, cl_ulong flags, size_t size, void *host, cl_int *status) { return create(status); }
static void *queue(void *context, void *device, void *list, cl_int *status) { return create(status); }

static cl_int set_argument(counted *k, cl_uint index, size_t size, counted *const *value)
{
	if (state.before_set) state.before_set();
	if (state.failure) return state.failure;
	if (index == 0 && !ADD((k->buffer = *value)->references, 0)) abort();
	return CL_SUCCESS;
}

static cl_int kernel_info(counted *k, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	if (name == CL_KERNEL_PROGRAM) return fake_answer(&k->program, sizeof k->program, size, value, size_ret);
	return name == CL_KERNEL_FUNCTION_NAME ? fake_answer("k", 2, size, value, size_ret) : CL_INVALID_VALUE;
}

void fake_override(platform_state *platform)
{
	// Touch every page now, so that the driver's own resident memory does not grow later.
	memset(objects, 0, sizeof objects);
	fake_fn *slots = platform->slots;
	slots[CLMUX_clCreateKernel] = (fake_fn)kernel;
	slots[CLMUX_clCreateProgramWithSource] = (fake_fn)program;
	slots[CLMUX_clRetainProgram] = (fake_fn)retain;
	slots[CLMUX_clReleaseProgram] = (fake_fn)release;
	slots[CLMUX_clCreateBuffer] = (fake_fn)buffer;
	slots[CLMUX_clCreateCommandQueueWithProperties] = (fake_fn)queue;
	slots[CLMUX_clSetKernelArg] = (fake_fn)set_argument;
	slots[CLMUX_clGetKernelInfo] = (fake_fn)kernel_info;
	slots[CLMUX_clRetainKernel] = slots[CLMUX_clRetainMemObject] = (fake_fn)retain;
	slots[CLMUX_clReleaseKernel] = slots[CLMUX_clReleaseMemObject] = slots[CLMUX_clReleaseCommandQueue] = (fake_fn)release;
	fake_offer(platform, "kernelsState", (fake_fn)(void *)&state);
	fake_offer(platform, "createUnseen", (fake_fn)create);
	static const char *const setters[] = {
		"clSetKernelArgMemPointerINTEL", "clSetKernelArgSVMPointerARM", "clSetKernelExecInfoARM", "clSetKernelArgDevicePointerEXT", "clReleaseAcceleratorINTEL",
	};
	for (size_t i = 0; i < sizeof setters / sizeof *setters; i++) fake_offer(platform, setters[i], (fake_fn)set_argument);
}
