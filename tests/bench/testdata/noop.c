// A driver whose calls do nothing, so that only the loader is timed. With
// -DMANAGED it speaks cl_khr_icd 2.0; with -DOLD it has only OpenCL 1.1.
#include <stdint.h>
#include <string.h>

#include "zapi.h"

typedef void (*function)(void);
static function table[CLMUX_SLOTS], tagged[CLMUX_SLOTS];
static struct {
	const function *dispatch;
	void *dispatch_data;
} object;

static cl_int succeed(void)
{
	return CL_SUCCESS;
}

static void *create_queue(void *context, void *device, cl_ulong properties, cl_int *errcode_ret)
{
	(void)device, (void)properties;
	if (errcode_ret) *errcode_ret = CL_SUCCESS;
	return context;
}

cl_int clGetPlatformInfo(void *platform, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	enum { VERSION = 0x0901, EXTENSIONS = 0x0904 };
#ifdef OLD
	const char *version = "OpenCL 1.1 noop";
#else
	const char *version = "OpenCL 3.0 noop";
#endif
	const char *text = name == VERSION ? version : name == EXTENSIONS ? "cl_khr_icd" : "noop";
	(void)platform;
	if (value && size <= strlen(text)) return CL_INVALID_VALUE;
	if (value) strcpy(value, text);
	if (size_ret) *size_ret = strlen(text) + 1;
	return CL_SUCCESS;
}

static cl_int list_object(cl_uint size, void **list, cl_uint *count)
{
	if (size && list) *list = &object;
	if (count) *count = 1;
	return CL_SUCCESS;
}

static cl_int get_devices(void *platform, cl_ulong type, cl_uint size, void **list, cl_uint *count)
{
	(void)platform, (void)type;
	return list_object(size, list, count);
}

__attribute__((constructor)) static void fill_table(void)
{
#ifdef OLD
	const int length = CLMUX_clCreateSubDevicesEXT;
#else
	const int length = CLMUX_clGetKernelSuggestedLocalWorkSize;
#endif
	for (int slot = 0; slot < length; slot++) table[slot] = (function)succeed;
	table[CLMUX_clGetPlatformInfo] = (function)clGetPlatformInfo;
	table[CLMUX_clGetDeviceIDs] = (function)get_devices;
	table[CLMUX_clCreateCommandQueue] = (function)create_queue;
#ifndef OLD
	table[CLMUX_clCreateCommandQueueWithProperties] = (function)create_queue;
#endif
	memcpy(tagged, table, sizeof table);
	tagged[CLMUX_clGetPlatformIDs] = tagged[CLMUX_clUnloadCompiler] = (function)(uintptr_t)0x4F50454E434C3331;
#ifdef MANAGED
	object.dispatch = tagged;
#else
	object.dispatch = table;
#endif
}

static function get_address(void *platform, const char *name)
{
	(void)platform;
	if (!strcmp(name, "clGetPlatformInfo")) return table[CLMUX_clGetPlatformInfo];
	return strcmp(name, "clGetDeviceIDs") ? (function)succeed : table[CLMUX_clGetDeviceIDs];
}

static cl_int set_data(void *platform, void *data)
{
	(void)platform;
	object.dispatch_data = data;
	return CL_SUCCESS;
}

function clGetExtensionFunctionAddress(const char *name)
{
	if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return (function)list_object;
	if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return (function)get_address;
	return strcmp(name, "clIcdSetPlatformDispatchDataKHR") ? NULL : (function)set_data;
}
