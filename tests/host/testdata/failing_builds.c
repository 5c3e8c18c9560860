// A behaviour of the fake driver: a build fails, and has a log, unless it asks for OpenCL C 1.1. A program's handle is also its one device.
#include <string.h>

#include "driver.h"

static cl_int answer(const void *bytes, size_t size, void *value, size_t *size_ret)
{
	if (value) memcpy(value, bytes, size);
	if (size_ret) *size_ret = size;
	return CL_SUCCESS;
}

static cl_int build(void *program, cl_uint count, const void *devices, const char *options)
{
	(void)program, (void)count, (void)devices;
	return options && strstr(options, "-cl-std=CL1.1") ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

static cl_int get_devices(void *program, cl_uint name, size_t room, void *value, size_t *size_ret)
{
	(void)name, (void)room;
	return answer(&program, sizeof program, value, size_ret);
}

static cl_int get_log(void *program, void *device, cl_uint name, size_t room, void *value, size_t *size_ret)
{
	(void)program, (void)device, (void)name, (void)room;
	static const char text[] = "no such name";
	return answer(text, sizeof text, value, size_ret);
}

void fake_override(platform_state *state)
{
	state->slots[CLMUX_clBuildProgram] = (fake_fn)build;
	state->slots[CLMUX_clGetProgramInfo] = (fake_fn)get_devices;
	state->slots[CLMUX_clGetProgramBuildInfo] = (fake_fn)get_log;
}
