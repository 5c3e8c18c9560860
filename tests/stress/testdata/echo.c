// The echo driver. DRIVER is its number.
#include "echo.h"

#include <string.h>

#define TAG ((fake_fn)(uintptr_t)(sizeof(void *) == 8 ? 0x4F50454E434C3331u : 0x434C3331u))

static fake_fn table[CLMUX_SLOTS], tagged[CLMUX_SLOTS];
static echo_object objects[ECHO_OBJECTS];

static cl_int get_info(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	(void)object;
	const char *text;
	switch (name) {
	case CL_PLATFORM_VERSION:
	case CL_DEVICE_VERSION:
		text = DRIVER == ECHO_OLD ? "OpenCL 1.1 echo" : "OpenCL 3.0 echo";
		break;
	case CL_PLATFORM_EXTENSIONS:
		text = "cl_khr_icd cl_echo";
		break;
	case CL_PLATFORM_NAME:
	case CL_DEVICE_NAME:
	case CL_PLATFORM_ICD_SUFFIX_KHR:
		text = "echo";
		break;
	default:
		return CL_INVALID_VALUE;
	}
	if (value && size <= strlen(text)) return CL_INVALID_VALUE;
	if (value) strcpy(value, text);
	if (size_ret) *size_ret = strlen(text) + 1;
	return CL_SUCCESS;
}

static cl_int get_platforms(cl_uint size, void **list, cl_uint *count)
{
	if (size && list) *list = objects;
	if (count) *count = 1;
	return CL_SUCCESS;
}

static cl_int get_devices(void *platform, cl_device_type type, cl_uint size, void **list, cl_uint *count)
{
	(void)platform, (void)type;
	return get_platforms(size, list, count);
}

static cl_int set_kernel_arg(void *kernel, cl_uint index, size_t size, const void *value)
{
	(void)kernel, (void)value;
	return echo_digest(DRIVER, CLMUX_clSetKernelArg, index, size);
}

static cl_int enqueue_range(void *queue, const echo_kernel *kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                            const size_t *local, cl_uint wait_count, const void *wait_list, void **event)
{
	(void)wait_list;
	if (kernel->run) kernel->run();
	if (dimensions != 1 || offset || *local != 1 || wait_count) return CL_INVALID_VALUE;
	*event = queue;
	return echo_digest(DRIVER, CLMUX_clEnqueueNDRangeKernel, kernel->number, *global);
}

static void *create_queue(void *context, void *device, cl_command_queue_properties bits, cl_int *status)
{
	(void)context;
	*status = echo_digest(DRIVER, CLMUX_clCreateCommandQueue, (uintptr_t)device, bits);
	return &objects[*status % ECHO_OBJECTS];
}

static void *create_queue_from_list(void *context, void *device, const cl_queue_properties *list, cl_int *status)
{
	return create_queue(context, device, list && list[0] == CL_QUEUE_PROPERTIES ? list[1] : 0, status);
}

static fake_fn get_function(void *platform, const char *name)
{
	(void)platform;
	if (!strcmp(name, "clGetPlatformInfo") || !strcmp(name, "clGetDeviceInfo")) return (fake_fn)get_info;
	if (!strcmp(name, "clGetDeviceIDs")) return (fake_fn)get_devices;
	if (!strcmp(name, "clSetKernelArg")) return (fake_fn)set_kernel_arg;
	if (!strcmp(name, "clEnqueueNDRangeKernel")) return (fake_fn)enqueue_range;
	return strcmp(name, "clCreateCommandQueueWithProperties") ? NULL : (fake_fn)create_queue_from_list;
}

static cl_int set_dispatch_data(void *platform, void *data)
{
	(void)platform;
	for (int i = 0; i < ECHO_OBJECTS; i++) objects[i].dispatch_data = data;
	return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return (void *)get_platforms;
	if (!strcmp(name, "clGetPlatformInfo")) return (void *)get_info;
	if (DRIVER != ECHO_MANAGED) return NULL;
	if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return (void *)get_function;
	return strcmp(name, "clIcdSetPlatformDispatchDataKHR") ? NULL : (void *)set_dispatch_data;
}

__attribute__((constructor)) static void fill_tables(void)
{
	table[CLMUX_clGetPlatformInfo] = table[CLMUX_clGetDeviceInfo] = (fake_fn)get_info;
	table[CLMUX_clGetDeviceIDs] = (fake_fn)get_devices;
	table[CLMUX_clSetKernelArg] = (fake_fn)set_kernel_arg;
	table[CLMUX_clEnqueueNDRangeKernel] = (fake_fn)enqueue_range;
	if (DRIVER == ECHO_OLD) {
		table[CLMUX_clCreateCommandQueue] = (fake_fn)create_queue;
	} else {
		table[CLMUX_clCreateCommandQueueWithProperties] = (fake_fn)create_queue_from_list;
	}
	tagged[CLMUX_clGetPlatformIDs] = tagged[CLMUX_clUnloadCompiler] = TAG;
	for (int i = 0; i < ECHO_OBJECTS; i++) objects[i] = (echo_object){DRIVER == ECHO_MANAGED ? tagged : table, NULL, DRIVER};
}
