// Shared by the test programs that imitate demanding hosts, on Linux and Windows, in C and C++. Their driver is
// harness.OldDriver.
#ifndef FAKE_SCENARIO_H
#define FAKE_SCENARIO_H

#include <stdbool.h>

#include "check.h"

typedef struct {
	const char *name;
	void (*run)(void);
} scenario;

// The command-line arguments after the scenario's name.
static __attribute__((unused)) char **arguments;

// Runs the scenario that the first argument names.
#define SCENARIO(function) {#function, function}
#define MAIN(...)                                                                   \
	int main(int argc, char **argv)                                             \
	{                                                                           \
		static const scenario all[] = {__VA_ARGS__};                        \
		arguments = argv + 2;                                               \
		for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++) { \
			if (strcmp(all[i].name, argv[1])) continue;                 \
			all[i].run();                                               \
			return 0;                                                   \
		}                                                                   \
		return 98;                                                          \
	}

// The driver calls this at each stage, as it would call a callback.
static void (*volatile in_driver)(const char *stage, const uint64_t *args);

#ifdef __cplusplus
extern "C"
#endif
FAKE_EXPORT void fake_hook(const char *stage, const uint64_t *args)
{
	if (in_driver) in_driver(stage, args);
}

static inline cl_device_id first_device(void)
{
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	return device;
}

// The driver sees clFlush.
static inline void forwarded_call(cl_device_id device)
{
	CHECK_OK(clFlush((cl_command_queue)device));
}

// The driver sees clCreateCommandQueue.
static inline void translated_call(cl_device_id device)
{
	const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
	cl_int status = 1;
	CHECK(clCreateCommandQueueWithProperties((cl_context)device, device, profiling, &status));
	CHECK_OK(status);
}

// The driver sees clGetDeviceInfo. Its list of extensions does not fit the loader's buffer on the stack.
static inline void answered_query(cl_device_id device)
{
	size_t size = 0;
	CHECK_OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, NULL, &size));
	CHECK_EQUAL(size, 2 * sizeof(cl_name_version));
}

static inline void every_kind_of_call(void)
{
	const cl_device_id device = first_device();
	forwarded_call(device);
	translated_call(device);
	answered_query(device);
	CHECK_OK(clRetainDevice(device));
	check_loader_is_clmux();
}

#endif
