// Runs the scenario that its first argument names. Most expect two fake platforms.
#include "check.h"

#include <dlfcn.h>
#include <pthread.h>

static cl_platform_id platforms[2];
static char **arguments;

static void list_platforms(void)
{
	cl_uint count = 0;
	CHECK_OK(clGetPlatformIDs(2, platforms, &count));
	CHECK_EQUAL(count, 2);
}

static cl_platform_id owner(const void *object)
{
	CHECK(object);
	return (cl_platform_id)((const fake_object *)object)->platform;
}

static cl_device_id device_of(cl_platform_id platform)
{
	cl_device_id device;
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	return device;
}

#define CHECK_FAILS(call, want) \
	do { \
		cl_int error = CL_SUCCESS; \
		CHECK(!(call)); \
		CHECK_EQUAL(error, want); \
	} while (0)

static void platform_ids(void)
{
	list_platforms();
	cl_platform_id some[3] = {0};
	cl_uint count = 0;
	CHECK_EQUAL(clGetPlatformIDs(0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clGetPlatformIDs(1, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clGetPlatformIDs(0, some, &count), CL_INVALID_VALUE);
	CHECK_OK(clGetPlatformIDs(0, NULL, &count));
	CHECK_EQUAL(count, 2);
	CHECK_OK(clGetPlatformIDs(1, some, &count));
	CHECK(count == 2 && some[0] == platforms[0] && !some[1]);
	// A program that asks for the count may have overstated its capacity. One that does not ask needs the unused entries cleared.
	some[2] = platforms[0];
	CHECK_OK(clGetPlatformIDs(3, some, &count));
	CHECK(count == 2 && some[1] == platforms[1] && some[2] == platforms[0]);
	CHECK_OK(clGetPlatformIDs(3, some, NULL));
	CHECK(some[1] == platforms[1] && !some[2]);
	CHECK_OK(clUnloadCompiler());
}

static void no_platform(void)
{
	cl_uint count = 7;
	CHECK_EQUAL(clGetPlatformIDs(0, NULL, &count), CL_PLATFORM_NOT_FOUND_KHR);
	CHECK_EQUAL(count, 0);
	CHECK_EQUAL(clGetPlatformIDs(2, platforms, NULL), CL_PLATFORM_NOT_FOUND_KHR);
	CHECK_EQUAL(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 0, NULL, &count), CL_INVALID_PLATFORM);
	CHECK_FAILS(clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &error), CL_INVALID_PLATFORM);
	CHECK(!clGetExtensionFunctionAddress("clAnythingFAKE"));
	CHECK(!clGetExtensionFunctionAddressForPlatform(NULL, "clAnythingFAKE"));
	CHECK_OK(clUnloadCompiler());
	check_loader_is_clmux();
}

static void null_before_any_call(void)
{
	CHECK_EQUAL(clFinish(NULL), CL_INVALID_COMMAND_QUEUE);
	CHECK_FAILS(clCreateBuffer(NULL, 0, 1, NULL, &error), CL_INVALID_CONTEXT);
	CHECK(!clCreateBuffer(NULL, 0, 1, NULL, NULL));
	CHECK_EQUAL(clWaitForEvents(0, NULL), CL_INVALID_VALUE);
	clSVMFree(NULL, NULL);
}

static void lists(void)
{
	list_platforms();
	cl_device_id device = device_of(platforms[1]);
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	CHECK(owner(context) == platforms[1]);
	CHECK_FAILS(clCreateContext(NULL, 0, &device, NULL, NULL, &error), CL_INVALID_VALUE);
	CHECK_FAILS(clCreateContext(NULL, 1, NULL, NULL, NULL, &error), CL_INVALID_VALUE);
	cl_event event = clCreateUserEvent(context, NULL);
	CHECK_OK(clWaitForEvents(1, &event));
	CHECK_EQUAL(clWaitForEvents(0, &event), CL_INVALID_VALUE);
	CHECK_EQUAL(clWaitForEvents(1, NULL), CL_INVALID_VALUE);
}

static cl_context from_type(const cl_context_properties *properties, cl_int *error)
{
	return clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, error);
}

static void properties(void)
{
	list_platforms();
	// The first value looks like a key, and the second like the list's end.
	cl_context_properties list[] = {CL_GL_CONTEXT_KHR, CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, 0, CL_CONTEXT_PLATFORM, (intptr_t)platforms[1], 0};
	CHECK(owner(from_type(list, NULL)) == platforms[1]);
	list[5] = 0;
	CHECK_FAILS(from_type(list, &error), CL_INVALID_PLATFORM);
	list[5] = 1; // must not be dereferenced
	CHECK_FAILS(from_type(list, &error), CL_INVALID_PLATFORM);
	CHECK_FAILS(clCreateContext(list, 1, (cl_device_id[]){device_of(platforms[0])}, NULL, NULL, &error), CL_INVALID_PLATFORM);
	list[4] = 0;
	CHECK(owner(from_type(list, NULL)) == platforms[0]);
}

// Each of these must work as the process's first call.
static void default_platform(void)
{
	const char *first = arguments[0];
	if (!strcmp(first, "device")) puts(((fake_platform *)owner(device_of(NULL)))->name);
	if (!strcmp(first, "context")) puts(((fake_platform *)owner(from_type(NULL, NULL)))->name);
	if (!strcmp(first, "look-up")) {
		fake_identify_fn identify = (fake_identify_fn)clGetExtensionFunctionAddressForPlatform(NULL, "clIdentify");
		CHECK(identify);
		puts(identify());
	}
}

static const char *identity(void *function) { return function ? ((fake_identify_fn)function)() : "-"; }

// Prints who answers for a name: by suffix, then on each platform.
static void look_up(void)
{
	const char *name = arguments[0];
	printf("%s", identity(clGetExtensionFunctionAddress(name)));
	list_platforms();
	for (int i = 0; i < 2; i++) printf(" %s", identity(clGetExtensionFunctionAddressForPlatform(platforms[i], name)));
}

static void loader_extensions(void)
{
	list_platforms();
	CHECK(!clGetExtensionFunctionAddress(NULL));
	CHECK(!clGetExtensionFunctionAddressForPlatform(platforms[0], NULL));
	clmux_clCreateFromGLBuffer_fn by_name = (clmux_clCreateFromGLBuffer_fn)clGetExtensionFunctionAddress("clCreateFromGLBuffer");
	clmux_clCreateFromGLBuffer_fn by_platform = (clmux_clCreateFromGLBuffer_fn)clGetExtensionFunctionAddressForPlatform(platforms[0], "clCreateFromGLBuffer");
	CHECK(by_name && by_platform);
	for (int i = 0; i < 2; i++) {
		cl_context context = clCreateContext(NULL, 1, (cl_device_id[]){device_of(platforms[i])}, NULL, NULL, NULL);
		CHECK(owner(by_name(context, 0, 0, NULL)) == platforms[i]);
		CHECK(owner(by_platform(context, 0, 0, NULL)) == platforms[i]);
	}
}

static void loader_info(void)
{
	typedef cl_int (*info_fn)(cl_uint, size_t, void *, size_t *);
	info_fn info = (info_fn)clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
	CHECK(info);
	list_platforms();
	CHECK(info == (info_fn)clGetExtensionFunctionAddressForPlatform(platforms[1], "clGetICDLoaderInfoOCLICD"));
	for (cl_uint name = 1; name <= 4; name++) {
		char text[256];
		size_t size = 0;
		memset(text, '#', sizeof text);
		CHECK_OK(info(name, 0, NULL, &size));
		CHECK(size > 1 && size < sizeof text);
		CHECK_EQUAL(info(name, size - 1, text, NULL), CL_INVALID_VALUE);
		CHECK_OK(info(name, sizeof text, text, NULL));
		CHECK(text[size] == '#' && strlen(text) == size - 1);
		printf("%u %s\n", name, text);
	}
	CHECK_EQUAL(info(0, 0, NULL, &(size_t){0}), CL_INVALID_VALUE);
	CHECK_EQUAL(info(5, 0, NULL, &(size_t){0}), CL_INVALID_VALUE);
}

// Another loader in the process may call through the data that this one gave the driver.
static void dispatch_data(void)
{
	list_platforms();
	for (int i = 0; i < 2; i++) {
		const fake_fn *table = ((fake_object *)platforms[i])->dispatch_data;
		char name[64];
		CHECK(table);
		CHECK_OK(((clmux_clGetPlatformInfo_fn)table[CLMUX_clGetPlatformInfo])(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
		CHECK(!strcmp(name, ((fake_platform *)platforms[i])->name));
	}
}

// Another loader that calls through the dispatch data has not checked CL_CONTEXT_PLATFORM against clmux's list of platforms.
static void unknown_platform(void)
{
	list_platforms();
	const fake_fn *table = ((fake_object *)platforms[0])->dispatch_data;
	fake_object unknown = {0};
	cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)&unknown, 0};
	cl_int status = CL_SUCCESS;
	CHECK(!((clmux_clCreateContextFromType_fn)table[CLMUX_clCreateContextFromType])(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, &status));
	CHECK_EQUAL(status, CL_INVALID_PLATFORM);
}

// The program loads a driver by itself, and passes its objects to the loader.
static void unregistered(void)
{
	if (arguments[1]) list_platforms();
	void *library = dlopen(arguments[0], RTLD_NOW);
	CHECK(library);
	cl_platform_id platform;
	CHECK_OK(((clmux_clGetPlatformIDs_fn)dlsym(library, "clIcdGetPlatformIDsKHR"))(1, &platform, NULL));
	cl_context context = (cl_context)((fake_platform *)platform)->objects;
	CHECK(owner(clCreateBuffer(context, 0, 1, NULL, NULL)) == platform);
	CHECK(owner(clCreateContext(NULL, 1, (cl_device_id[]){device_of(platform)}, NULL, NULL, NULL)) == platform);
}

static void *alternate(void *unused)
{
	for (int i = 0; i < 2000; i++) {
		cl_platform_id platform = platforms[i % 2];
		CHECK(owner(clCreateBuffer((cl_context)((fake_platform *)platform)->objects, 0, 1, NULL, NULL)) == platform);
	}
	return unused;
}

static void threads(void)
{
	pthread_t all[16];
	list_platforms();
	for (int i = 0; i < 16; i++) CHECK_OK(pthread_create(&all[i], NULL, alternate, NULL));
	for (int i = 0; i < 16; i++) CHECK_OK(pthread_join(all[i], NULL));
}

#define SCENARIO(name) {#name, name}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		SCENARIO(platform_ids), SCENARIO(no_platform), SCENARIO(null_before_any_call), SCENARIO(lists),
		SCENARIO(properties), SCENARIO(default_platform), SCENARIO(look_up), SCENARIO(loader_extensions),
		SCENARIO(loader_info), SCENARIO(dispatch_data), SCENARIO(unknown_platform), SCENARIO(unregistered), SCENARIO(threads),
	};
	CHECK(argc > 1);
	arguments = argv + 2;
	for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
		if (strcmp(argv[1], scenarios[i].name)) continue;
		scenarios[i].run();
		return 0;
	}
	CHECK(!"a known scenario");
}
