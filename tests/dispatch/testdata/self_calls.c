// An implementation without cl_khr_icd whose functions call its own exports, which works when programs
// link it directly. Its handles are not pointers. With EARLY, its constructor calls an export too.
#include "support.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define PLATFORM ((cl_platform_id)0x12340)
#define DEVICE ((cl_device_id)0x12348)

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	if (platforms) *platforms = PLATFORM;
	if (count) *count = 1;
	return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_ret)
{
	cl_platform_id own = NULL;
	clGetPlatformIDs(1, &own, NULL);
	return platform == own ? fake_answer("OpenCL 1.2", sizeof "OpenCL 1.2", size, value, size_ret) : CL_INVALID_PLATFORM;
}

// A call through a pointer has another kind of relocation.
static __typeof__(clGetDeviceIDs) *volatile const list_devices = clGetDeviceIDs;

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count)
{
	if (type == CL_DEVICE_TYPE_ALL) return list_devices(platform, CL_DEVICE_TYPE_GPU, room, devices, count);
	if (devices) *devices = DEVICE;
	if (count) *count = 1;
	return type == CL_DEVICE_TYPE_GPU ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
	if (name == CL_DEVICE_TYPE) return fake_answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type), size, value, size_ret);
	return clGetPlatformInfo(PLATFORM, name, size, value, size_ret);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) { return NULL; }

void *clGetExtensionFunctionAddress(const char *name) { return clGetExtensionFunctionAddressForPlatform(PLATFORM, name); }

#ifdef EARLY
__attribute__((constructor)) static void start(void) { clGetDeviceIDs(PLATFORM, CL_DEVICE_TYPE_GPU, 0, NULL, &(cl_uint){0}); }
#endif

#ifdef LAZY
void absent_symbol(void);
void never_called(void) { absent_symbol(); }
#endif
