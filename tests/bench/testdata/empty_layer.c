// A layer that intercepts no call. Loading it still disables the loader's fast path.
#include "zapi.h"

cl_int clGetLayerInfo(cl_uint name, size_t size, cl_uint *version, size_t *size_ret)
{
	(void)name, (void)size, (void)size_ret;
	*version = 100;
	return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint length, const void *target, cl_uint *length_ret, const void **table_ret)
{
	*length_ret = length;
	*table_ret = target;
	return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint length, const void *target, cl_uint *length_ret, const void **table_ret, const void *properties)
{
	(void)properties;
	return clInitLayer(length, target, length_ret, table_ret);
}
