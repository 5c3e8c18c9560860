// The C functions whose addresses Go gives to drivers and programs. See translate.Hooks.
#include "clmux.h"

uint32_t clmux_has_lists[CLMUX_OBJECT_TYPES];

// On 32-bit Windows the convention of a callback is not that of Go's exports.
static void CL_CALLBACK forget_memory(cl_mem memory, void *user_data)
{
	(void)user_data;
	clmuxForgetMemory((uintptr_t)memory);
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device, const cl_queue_properties *list, cl_int *errcode_ret)
{
	clmux_call call = {{(uintptr_t)context, (uintptr_t)device, (uintptr_t)list}, .slot = CLMUX_clCreateCommandQueueWithProperties};
	if (!clmuxRunEquivalent(&call)) return clmux_result(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
	return clmux_result((void *)(uintptr_t)call.value, call.status, errcode_ret);
}

const clmux_fn clmux_memory_destructor = (clmux_fn)forget_memory, clmux_create_queue = (clmux_fn)create_queue;
