// A layer that starts only if it can read the first platform's name through the table beneath it.
#include <string.h>

#include "fake.h"

static char title[256] = "over ";

cl_int clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *size_ret)
{
	(void)size_ret;
	if (name == 0x4240) *(cl_uint *)value = 100;
	else strncpy(value, title, size);
	return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const fake_fn *target, cl_uint *count_ret, const fake_fn **table_ret)
{
	cl_platform_id platform;
	const cl_int status = ((clmux_clGetPlatformIDs_fn)target[CLMUX_clGetPlatformIDs])(1, &platform, NULL);
	*count_ret = count;
	*table_ret = target;
	return status ? status : ((clmux_clGetPlatformInfo_fn)target[CLMUX_clGetPlatformInfo])(platform, CL_PLATFORM_NAME, 200, title + strlen(title), NULL);
}
