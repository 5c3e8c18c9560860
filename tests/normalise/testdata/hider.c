// Loads the driver HIDER_DRIVER and clears the slots whose numbers are in HIDER_SLOTS.
// An extension lookup of "nativeTablePOCL" returns the original table.
//
// With HIDER_OLD set to 1.0, 1.1 or 1.2 it imitates that version under another name:
// it refuses the newer queries and requests, and its clEnqueueWaitForEvents works.
// With HIDER_EXTENSIONS set as well, it has those of extension_forms.h.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

#define NATIVE(name) ((clmux_##name##_fn)native[CLMUX_##name])

enum { TABLE_LENGTH = CLMUX_clGetKernelSuggestedLocalWorkSize };

static fake_fn native[CLMUX_SLOTS];
static clmux_clGetExtensionFunctionAddress_fn look_up;
static char version[32];
static int minor;

static cl_int answer_bytes(const void *bytes, size_t length, size_t size, void *value, size_t *size_ret)
{
	if (value && size < length) return CL_INVALID_VALUE;
	if (value) memcpy(value, bytes, length);
	if (size_ret) *size_ret = length;
	return CL_SUCCESS;
}

static cl_int answer(const char *text, size_t size, void *value, size_t *size_ret)
{
	return answer_bytes(text, strlen(text) + 1, size, value, size_ret);
}

static cl_int old_platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_ret)
{
	if (name == CL_PLATFORM_NAME) return answer("Old", size, value, size_ret);
	if (name == CL_PLATFORM_VERSION) return answer(version, size, value, size_ret);
	if (name > CL_PLATFORM_EXTENSIONS && name != CL_PLATFORM_ICD_SUFFIX_KHR) return CL_INVALID_VALUE;
	return NATIVE(clGetPlatformInfo)(platform, name, size, value, size_ret);
}

static cl_int old_device_info(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
	if (name == CL_DEVICE_VERSION) return answer(version, size, value, size_ret);
	const cl_uint last[] = {CL_DEVICE_PLATFORM, CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_PRINTF_BUFFER_SIZE};
	return name > last[minor] ? CL_INVALID_VALUE : NATIVE(clGetDeviceInfo)(device, name, size, value, size_ret);
}

// Each function, with the last query that it has in OpenCL 1.0, 1.1 and 1.2.
#define OBJECT_QUERIES(X)                                                                                              \
	X(clGetContextInfo, CL_CONTEXT_PROPERTIES, CL_CONTEXT_NUM_DEVICES, CL_CONTEXT_NUM_DEVICES)                     \
	X(clGetCommandQueueInfo, CL_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES)                        \
	X(clGetMemObjectInfo, CL_MEM_CONTEXT, CL_MEM_OFFSET, CL_MEM_OFFSET)                                            \
	X(clGetImageInfo, CL_IMAGE_DEPTH, CL_IMAGE_DEPTH, CL_IMAGE_NUM_SAMPLES)                                        \
	X(clGetSamplerInfo, CL_SAMPLER_FILTER_MODE, CL_SAMPLER_FILTER_MODE, CL_SAMPLER_FILTER_MODE)                    \
	X(clGetProgramInfo, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARIES, CL_PROGRAM_KERNEL_NAMES)                         \
	X(clGetKernelInfo, CL_KERNEL_PROGRAM, CL_KERNEL_PROGRAM, CL_KERNEL_ATTRIBUTES)                                 \
	X(clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_EVENT_CONTEXT, CL_EVENT_CONTEXT)                       \
	X(clGetEventProfilingInfo, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_END)
#define QUERIES_WITH_A_DEVICE(X)                                                                                       \
	X(clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BINARY_TYPE)                   \
	X(clGetKernelWorkGroupInfo, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_GLOBAL_WORK_SIZE)

#define REFUSING(function, ...)                                                                                        \
	static cl_int old_##function(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)           \
	{                                                                                                              \
		if (name > (cl_uint[]){__VA_ARGS__}[minor]) return CL_INVALID_VALUE;                                   \
		return NATIVE(function)(object, name, size, value, size_ret);                                          \
	}
#define REFUSING_WITH_A_DEVICE(function, ...)                                                                          \
	static cl_int old_##function(void *object, void *device, cl_uint name, size_t size, void *value, size_t *size_ret) \
	{                                                                                                              \
		if (name > (cl_uint[]){__VA_ARGS__}[minor]) return CL_INVALID_VALUE;                                   \
		return NATIVE(function)(object, device, name, size, value, size_ret);                                  \
	}
#define INSTALL(function, ...) table[CLMUX_##function] = (fake_fn)old_##function;

OBJECT_QUERIES(REFUSING)
QUERIES_WITH_A_DEVICE(REFUSING_WITH_A_DEVICE)

static cl_int old_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room, cl_image_format *formats, cl_uint *count)
{
	if (flags & CL_MEM_KERNEL_READ_AND_WRITE || (minor < 2 && type > CL_MEM_OBJECT_IMAGE3D)) return CL_INVALID_VALUE;
	return NATIVE(clGetSupportedImageFormats)(context, flags, type, room, formats, count);
}

static cl_mem old_image(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc, void *host, cl_int *status)
{
	if (!desc || desc->image_type != CL_MEM_OBJECT_IMAGE2D || !desc->buffer) return NATIVE(clCreateImage)(context, flags, format, desc, host, status);
	if (status) *status = CL_INVALID_IMAGE_DESCRIPTOR;
	return NULL;
}

static cl_int old_wait_for_events(cl_command_queue queue, cl_uint count, const cl_event *events)
{
	if (!count || !events) return CL_INVALID_VALUE;
	const cl_int status = NATIVE(clEnqueueBarrierWithWaitList)(queue, count, events, NULL);
	return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

#include "extension_forms.h"

__attribute__((constructor)) static void hide(void)
{
	void *library = dlopen(getenv("HIDER_DRIVER"), RTLD_NOW);
	CHECK(library);
	look_up = dlsym(library, "clGetExtensionFunctionAddress");
	cl_platform_id platform;
	CHECK_OK(((clmux_clGetPlatformIDs_fn)look_up("clIcdGetPlatformIDsKHR"))(1, &platform, NULL));

	fake_fn *table = *(fake_fn **)platform;
	memcpy(native, table, TABLE_LENGTH * sizeof *table);
	char *page = (char *)((uintptr_t)table & -(uintptr_t)getpagesize());
	CHECK_OK(mprotect(page, (char *)(table + TABLE_LENGTH) - page, PROT_READ | PROT_WRITE));
	if (getenv("HIDER_OLD")) {
		CHECK_EQUAL(sscanf(getenv("HIDER_OLD"), "1.%d", &minor), 1);
		snprintf(version, sizeof version, "OpenCL 1.%d old", minor);
		OBJECT_QUERIES(INSTALL)
		QUERIES_WITH_A_DEVICE(INSTALL)
		table[CLMUX_clGetSupportedImageFormats] = (fake_fn)old_formats;
		if (minor == 2) table[CLMUX_clCreateImage] = (fake_fn)old_image;
		table[CLMUX_clGetPlatformInfo] = (fake_fn)old_platform_info;
		table[CLMUX_clGetDeviceInfo] = (fake_fn)old_device_info;
		table[CLMUX_clEnqueueWaitForEvents] = (fake_fn)old_wait_for_events;
		if (getenv("HIDER_EXTENSIONS")) offer_extension_forms(table);
	}
	for (char *rest = getenv("HIDER_SLOTS"); *rest;) table[strtol(rest, &rest, 10)] = NULL;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	if (getenv("HIDER_EXTENSIONS") && extension_form(name)) return extension_form(name);
	return strcmp(name, "nativeTablePOCL") ? look_up(name) : native;
}
