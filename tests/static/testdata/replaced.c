// Does what another loader does that is loaded later, and then unloaded: it gives every platform of
// cl_khr_icd 2.0 dispatch data of its own, which no longer exists. The argument is the driver.
#include "check.h"

#include <dlfcn.h>
#include <sys/mman.h>

void use_opencl(const char *label);

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 2);
	use_opencl("used");
	const clmux_clGetExtensionFunctionAddress_fn look_up = dlsym(dlopen(argv[1], RTLD_NOW), "clGetExtensionFunctionAddress");
	cl_int (*set_dispatch_data)(cl_platform_id, void *) = look_up("clIcdSetPlatformDispatchDataKHR");
	cl_platform_id platforms[8];
	cl_uint count;
	CHECK_OK(((clmux_clGetPlatformIDs_fn)look_up("clIcdGetPlatformIDsKHR"))(8, platforms, &count));
	for (cl_uint i = 0; i < count; i++) CHECK_OK(set_dispatch_data(platforms[i], mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
	use_opencl("used");
	return 0;
}
