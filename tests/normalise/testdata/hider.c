// A driver that is another, HIDER_DRIVER, without the slots numbered in HIDER_SLOTS.
// Look-up of "nativeTablePOCL" gives its table as it was.
//
// With HIDER_OLD set it passes for OpenCL 1.1 under another name: its devices
// refuse the newer queries, and its clEnqueueWaitForEvents works.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

#define NATIVE(name) ((clmux_##name##_fn)native[CLMUX_##name])

enum { TABLE_LENGTH = CLMUX_clGetKernelSuggestedLocalWorkSize };

static fake_fn native[CLMUX_SLOTS];
static clmux_clGetExtensionFunctionAddress_fn look_up;

static cl_int answer(const char *text, size_t size, void *value, size_t *size_ret)
{
	if (value && size <= strlen(text)) return CL_INVALID_VALUE;
	if (value) strcpy(value, text);
	if (size_ret) *size_ret = strlen(text) + 1;
	return CL_SUCCESS;
}

static cl_int old_platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_ret)
{
	if (name == CL_PLATFORM_NAME) return answer("Old", size, value, size_ret);
	if (name == CL_PLATFORM_VERSION) return answer("OpenCL 1.1 old", size, value, size_ret);
	if (name > CL_PLATFORM_EXTENSIONS && name != CL_PLATFORM_ICD_SUFFIX_KHR) return CL_INVALID_VALUE;
	return NATIVE(clGetPlatformInfo)(platform, name, size, value, size_ret);
}

static cl_int old_device_info(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
	if (name == CL_DEVICE_VERSION) return answer("OpenCL 1.1 old", size, value, size_ret);
	return name > CL_DEVICE_OPENCL_C_VERSION ? CL_INVALID_VALUE : NATIVE(clGetDeviceInfo)(device, name, size, value, size_ret);
}

static cl_int old_wait_for_events(cl_command_queue queue, cl_uint count, const cl_event *events)
{
	if (!count || !events) return CL_INVALID_VALUE;
	const cl_int status = NATIVE(clEnqueueBarrierWithWaitList)(queue, count, events, NULL);
	return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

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
		table[CLMUX_clGetPlatformInfo] = (fake_fn)old_platform_info;
		table[CLMUX_clGetDeviceInfo] = (fake_fn)old_device_info;
		table[CLMUX_clEnqueueWaitForEvents] = (fake_fn)old_wait_for_events;
	}
	for (char *rest = getenv("HIDER_SLOTS"); *rest;) table[strtol(rest, &rest, 10)] = NULL;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	return strcmp(name, "nativeTablePOCL") ? look_up(name) : native;
}
