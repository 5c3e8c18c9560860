// Hosts that open the loader at run time, and do not link it. The first argument is its path.
#include "host.h"

#include <dlfcn.h>

#define CALL(library, name) ((clmux_##name##_fn)dlsym(library, #name))

static void use(void *library)
{
	if (!library) fputs(dlerror(), stderr);
	CHECK(library);
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(CALL(library, clGetPlatformIDs)(1, &platform, NULL));
	CHECK_OK(CALL(library, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	CHECK_OK(CALL(library, clFlush)((cl_command_queue)device));
	CHECK_OK(CALL(library, clRetainDevice)(device));
}

// Prints the KiB that the loader and the fake driver take together.
static void address_space_taken(void)
{
	const size_t before = address_space();
	use(dlopen(arguments[0], RTLD_NOW));
	printf("took %zu\n", (address_space() - before) >> 10);
}

// The other arguments are libraries with static TLS, which are opened while there is room.
static void with_static_tls_used_up(void)
{
	const char *refusal = NULL;
	for (char **path = arguments + 1; *path; path++) refusal = dlopen(*path, RTLD_NOW) ? NULL : dlerror();
	CHECK(refusal && strstr(refusal, "TLS"));
	use(dlopen(arguments[0], RTLD_NOW));
}

static void in_a_new_namespace(void)
{
#ifdef __GLIBC__
	void *apart = dlmopen(LM_ID_NEWLM, arguments[0], RTLD_NOW);
	use(apart);
	use(dlopen(arguments[0], RTLD_NOW));
	use(apart);
#else
	not_possible_here("musl has no dlmopen");
#endif
}

// The other arguments are an .icd file, and the name that registers it.
static void after_an_empty_search(void)
{
	void *library = dlopen(arguments[0], RTLD_NOW);
	CHECK_EQUAL(CALL(library, clGetPlatformIDs)(0, NULL, &(cl_uint){0}), CL_PLATFORM_NOT_FOUND_KHR);
	CHECK_OK(dlclose(library));
	CHECK_OK(rename(arguments[1], arguments[2]));
	use(dlopen(arguments[0], RTLD_NOW));
}

MAIN(SCENARIO(after_an_empty_search), SCENARIO(address_space_taken), SCENARIO(with_static_tls_used_up), SCENARIO(in_a_new_namespace))
