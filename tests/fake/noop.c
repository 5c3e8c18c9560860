// The benchmarks' build of the fake driver. Its calls do nothing, and it reads and maps nothing as it loads, so that
// only the loader is timed. It is configured by macros: see harness.Noop.
#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifdef FAKE_OLD
#define VERSION "1.1"
#define TABLE_LENGTH CLMUX_clCreateSubDevicesEXT
#else
#define VERSION "3.0"
#define TABLE_LENGTH CLMUX_clGetKernelSuggestedLocalWorkSize
#endif

static platform_state only;

void fake_enter(const char *stage, const uint64_t *args, int count) {}

// A stdcall function pops its arguments, so each slot that is called needs one that takes as many.
static cl_int CL_API_CALL take_1(void *a) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_2(void *a, void *b) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_3(void *a, void *b, void *c) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_4(void *a, void *b, void *c, void *d) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_5(void *a, void *b, void *c, void *d, void *e) { return CL_SUCCESS; }
static cl_int CL_API_CALL take_9(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i) { return CL_SUCCESS; }

static void *CL_API_CALL queue_from_bits(void *context, void *device, cl_ulong bits, cl_int *status)
{
	if (status) *status = CL_SUCCESS;
	return context;
}

static void *CL_API_CALL queue_from_list(void *context, void *device, const void *list, cl_int *status)
{
	return queue_from_bits(context, device, 0, status);
}

static cl_int CL_API_CALL get_devices(void *platform, cl_device_type type, cl_uint capacity, cl_device_id *devices, cl_uint *count)
{
	return fake_list_devices(&only, type, capacity, devices, count);
}

static cl_int CL_API_CALL get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_ret)
{
	const char *text = name == CL_PLATFORM_VERSION ? "OpenCL " VERSION " noop" : name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "noop";
	return fake_answer(text, strlen(text) + 1, size, value, size_ret);
}

FAKE_EXPORT cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_ret)
{
	return get_platform_info(platform, name, size, value, size_ret);
}

FAKE_EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) { return fake_look_up(NULL, name); }

static const fake_fn *static_table(const fake_fn *slots, int count)
{
#ifdef FAKE_ICD1_ONLY
	// Nothing reads only.slots after this, and a second array would cost each copy of the library a page.
	fake_fn *table = memset(only.slots, 0, sizeof only.slots);
#else
	static fake_fn table[CLMUX_SLOTS];
#endif
	return memcpy(table, slots, count * sizeof *slots);
}

__attribute__((constructor)) static void load(void)
{
	fake_fn *slots = only.slots;
	for (int slot = 0; slot < CLMUX_SLOTS; slot++) slots[slot] = (fake_fn)take_1;
	slots[CLMUX_clGetPlatformInfo] = (fake_fn)get_platform_info;
	slots[CLMUX_clGetDeviceIDs] = (fake_fn)get_devices;
	slots[CLMUX_clCreateCommandQueue] = (fake_fn)queue_from_bits;
	slots[CLMUX_clCreateCommandQueueWithProperties] = (fake_fn)queue_from_list;
	slots[CLMUX_clEnqueueMarker] = (fake_fn)take_2;
	slots[CLMUX_clEnqueueWaitForEvents] = (fake_fn)take_3;
	slots[CLMUX_clSetKernelArg] = slots[CLMUX_clEnqueueMarkerWithWaitList] = (fake_fn)take_4;
	slots[CLMUX_clGetDeviceInfo] = slots[CLMUX_clGetCommandQueueInfo] = (fake_fn)take_5;
	slots[CLMUX_clEnqueueNDRangeKernel] = (fake_fn)take_9;
	only.table_length = TABLE_LENGTH;
	only.devices[only.device_count++].type = CL_DEVICE_TYPE_GPU;
#ifndef FAKE_ICD1_ONLY
	only.tagged[0] = only.tagged[1] = true;
#endif
	fake_platforms[fake_platform_count++] = &only;
	fake_lay_out(&only, static_table);
}
