// For programs that run on hider.c and compare the loader's calls with the driver's own.
#include "device.h"

#define NATIVE(name) ((clmux_##name##_fn)native[CLMUX_##name])

static const fake_fn *native;
static __thread uint64_t seed = 0x2545F4914F6CDD1D;

static inline size_t random_below(size_t limit)
{
	seed = seed * 6364136223846793005u + 1442695040888963407u;
	return (seed >> 33) % limit;
}

static inline void *random_bytes(size_t size)
{
	unsigned char *bytes = malloc(size);
	for (size_t i = 0; i < size; i++) bytes[i] = random_below(256);
	return bytes;
}

static inline cl_command_queue new_queue(cl_command_queue_properties bits)
{
	return CREATE(NATIVE(clCreateCommandQueue), context, device, bits);
}

// Every PoCL object retains its context, so any leak shows in the context's reference count.
static inline int run_without_leaks(const test_case *cases, size_t count, const char *name)
{
	open_device();
	CHECK(native = clGetExtensionFunctionAddress("nativeTablePOCL"));
	const cl_uint before = INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
	run_case(cases, count, name);
	for (int i = 0; i < 3000 && INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT) != before; i++) sleep_briefly();
	CHECK_EQUAL(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT), before);
	return 0;
}
