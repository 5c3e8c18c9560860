// A driver whose calls do nothing, so that only the loader is timed. It has the
// functions that tests/bench/testdata/calls.c uses; with -DOLD, those of OpenCL 1.1.
#include "fake.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static fake_fn table[CLMUX_SLOTS];
static fake_object object = {.dispatch = table};

static cl_int CL_API_CALL take_1(void *a) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_2(void *a, void *b) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_3(void *a, void *b, void *c) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_4(void *a, void *b, void *c, void *d) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_5(void *a, void *b, void *c, void *d, void *e) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_9(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i) { return CL_SUCCESS; }

static void *CL_API_CALL create_queue(void *context, void *device, cl_ulong properties, cl_int *status)
{
	if (status) *status = CL_SUCCESS;
	return &object;
}

static cl_int CL_API_CALL get_platform_info(void *platform, cl_uint name, size_t size, void *value, size_t *size_ret)
{
#ifdef OLD
	const char *version = "OpenCL 1.1 noop";
#else
	const char *version = "OpenCL 3.0 noop";
#endif
	const char *text = name == CL_PLATFORM_VERSION ? version : "cl_khr_icd";
	if (value && size <= strlen(text)) return CL_INVALID_VALUE;
	if (value) strcpy(value, text);
	if (size_ret) *size_ret = strlen(text) + 1;
	return CL_SUCCESS;
}

static cl_int CL_API_CALL list_platform(cl_uint size, void **list, cl_uint *count)
{
	if (size && list) *list = &object;
	if (count) *count = 1;
	return CL_SUCCESS;
}

__declspec(dllexport) void *CL_API_CALL clGetExtensionFunctionAddress(const char *name)
{
	table[CLMUX_clGetPlatformInfo] = (fake_fn)get_platform_info;
	table[CLMUX_clFlush] = (fake_fn)take_1;
	table[CLMUX_clSetKernelArg] = (fake_fn)take_4;
	table[CLMUX_clGetDeviceInfo] = (fake_fn)take_5;
	table[CLMUX_clEnqueueNDRangeKernel] = (fake_fn)take_9;
	table[CLMUX_clCreateCommandQueue] = (fake_fn)create_queue;
	table[CLMUX_clGetCommandQueueInfo] = (fake_fn)take_5;
	table[CLMUX_clEnqueueMarker] = (fake_fn)take_2;
	table[CLMUX_clEnqueueWaitForEvents] = (fake_fn)take_3;
#ifndef OLD
	table[CLMUX_clRetainDevice] = (fake_fn)take_1;
#endif
	return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : (void *)list_platform;
}
