// A behaviour of the fake driver; see echo.h.
#include "echo.h"

#include "driver.h"

// Taken from this copy of the library and not from the call's object, so that a call sent to the wrong driver shows.
static int own_number;

static cl_int set_kernel_arg(void *kernel, cl_uint index, size_t size, const void *value)
{
	(void)kernel, (void)value;
	return echo_digest(own_number, CLMUX_clSetKernelArg, index, size);
}

static cl_int enqueue_range(void *queue, const echo_kernel *kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                            const size_t *local, cl_uint wait_count, const void *wait_list, void **event)
{
	(void)wait_list;
	if (kernel->run) kernel->run();
	if (dimensions != 1 || offset || *local != 1 || wait_count) return CL_INVALID_VALUE;
	*event = queue;
	return kernel->succeeds ? CL_SUCCESS : echo_digest(own_number, CLMUX_clEnqueueNDRangeKernel, kernel->number, *global);
}

static void *create_queue(void *context, void *device, cl_command_queue_properties bits, cl_int *status)
{
	(void)context;
	*status = echo_digest(own_number, CLMUX_clCreateCommandQueue, (uintptr_t)device, bits);
	return echo_object(&fake_platforms[0]->public, *status);
}

static void *create_queue_from_list(void *context, void *device, const cl_queue_properties *list, cl_int *status)
{
	return create_queue(context, device, list && list[0] == CL_QUEUE_PROPERTIES ? list[1] : 0, status);
}

void fake_override(platform_state *state)
{
	own_number = echo_number(&state->public);
	state->slots[CLMUX_clSetKernelArg] = (fake_fn)set_kernel_arg;
	state->slots[CLMUX_clEnqueueNDRangeKernel] = (fake_fn)enqueue_range;
	state->slots[CLMUX_clCreateCommandQueue] = (fake_fn)create_queue;
	state->slots[CLMUX_clCreateCommandQueueWithProperties] = (fake_fn)create_queue_from_list;
}
