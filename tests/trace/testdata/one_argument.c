// A behaviour of the fake driver: every kernel has one argument.
#include "driver.h"

static cl_int CL_API_CALL get_kernel_info(void *kernel, cl_uint name, size_t room, void *value, size_t *size_ret)
{
	(void)kernel, (void)room;
	if (name != CL_KERNEL_NUM_ARGS) return CL_INVALID_VALUE;
	if (value) *(cl_uint *)value = 1;
	if (size_ret) *size_ret = sizeof(cl_uint);
	return CL_SUCCESS;
}

void fake_override(platform_state *state)
{
	state->slots[CLMUX_clGetKernelInfo] = (fake_fn)get_kernel_info;
}
