// Checked calls on the echo drivers, and the process's use of resources.
#ifndef CALLS_H
#define CALLS_H

#include "check.h"
#include "echo.h"

#include <dirent.h>
#include <pthread.h>
#include <stdbool.h>

// Puts the platforms in the order of their numbers.
static inline void find_drivers(fake_platform *drivers[ECHO_DRIVERS])
{
	cl_platform_id platforms[ECHO_DRIVERS];
	cl_uint count;
	CHECK_OK(clGetPlatformIDs(ECHO_DRIVERS, platforms, &count));
	CHECK_EQUAL(count, ECHO_DRIVERS);
	for (int i = 0; i < ECHO_DRIVERS; i++) drivers[echo_number((fake_platform *)platforms[i])] = (fake_platform *)platforms[i];
}

static inline void forwarded_call(fake_platform *driver, uint32_t number)
{
	cl_kernel kernel = echo_object(driver, number);
	CHECK_EQUAL(clSetKernelArg(kernel, number, ~number, NULL), echo_digest(echo_number(driver), CLMUX_clSetKernelArg, number, ~number));
}

// No driver has clEnqueueTask. The driver calls inside, if set, while the loader waits for it.
static inline void translated_task(fake_platform *driver, uint32_t number, void (*inside)(void))
{
	cl_command_queue queue = echo_object(driver, number);
	cl_event event = NULL;
	const cl_int status = clEnqueueTask(queue, (cl_kernel)&(echo_kernel){inside, number, false}, 0, NULL, &event);
	CHECK_EQUAL(status, echo_digest(echo_number(driver), CLMUX_clEnqueueNDRangeKernel, number, 1));
	CHECK_EQUAL(event, queue);
}

// Each driver is asked through the function that it lacks, so the loader translates the call.
static inline void translated_creation(fake_platform *driver, uint32_t number)
{
	const cl_command_queue_properties bits = number % 4;
	cl_context context = (cl_context)driver;
	cl_device_id device = echo_object(driver, number);
	cl_int status;
	cl_command_queue queue = echo_number(driver) == ECHO_OLD
		? clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, bits, 0}, &status)
		: clCreateCommandQueue(context, device, bits, &status);
	CHECK_EQUAL(status, echo_digest(echo_number(driver), CLMUX_clCreateCommandQueue, (uintptr_t)device, bits));
	CHECK_EQUAL(queue, echo_object(driver, status));
}

static inline void answered_number(fake_platform *old)
{
	cl_version version = 0;
	cl_device_id device;
	CHECK_OK(clGetDeviceIDs((cl_platform_id)old, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	CHECK_OK(clGetDeviceInfo(device, CL_DEVICE_NUMERIC_VERSION, sizeof version, &version, NULL));
	CHECK_EQUAL(version, CL_MAKE_VERSION(1, 1, 0));
}

static inline void answered_list(fake_platform *old)
{
	cl_name_version list[2];
	size_t size;
	CHECK_OK(clGetPlatformInfo((cl_platform_id)old, CL_PLATFORM_EXTENSIONS_WITH_VERSION, sizeof list, list, &size));
	CHECK(size == sizeof list && !strcmp(list[1].name, "cl_echo"));
}

static inline uint32_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return *state >> 32;
}

// One call. Of 16, 11 are forwarded and 4 are translated.
static inline void random_call(fake_platform *drivers[ECHO_DRIVERS], uint64_t *state)
{
	const uint32_t number = next_random(state);
	fake_platform *driver = drivers[(number >> 8) % ECHO_DRIVERS];
	switch (number >> 28) {
	case 0: return translated_task(driver, number, NULL);
	case 1: return translated_creation(driver, number);
	case 2: return answered_number(drivers[ECHO_OLD]);
	case 3: return answered_list(drivers[ECHO_OLD]);
	case 4: return find_drivers(drivers);
	default: return forwarded_call(driver, number);
	}
}

static inline long status_field(const char *name)
{
	FILE *status = fopen("/proc/self/status", "r");
	CHECK(status);
	long value = -1;
	for (char line[256]; fgets(line, sizeof line, status);)
		if (!strncmp(line, name, strlen(name))) value = atol(line + strlen(name));
	fclose(status);
	CHECK(value >= 0);
	return value;
}

static inline int open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	CHECK(folder);
	int count = 0;
	while (readdir(folder)) count++;
	closedir(folder);
	return count;
}

static inline void print_usage(const char *when)
{
	printf("%s %ld KiB, %ld threads, %d descriptors\n", when, status_field("RssAnon:"), status_field("Threads:"), open_descriptors());
	fflush(stdout);
}

static inline pthread_t start_thread(void *(*run)(void *), uintptr_t argument)
{
	pthread_t thread;
	CHECK_OK(pthread_create(&thread, NULL, run, (void *)argument));
	return thread;
}

// Runs count threads, each with its number, and waits for them.
static inline void run_threads(int count, void *(*run)(void *))
{
	pthread_t threads[count];
	for (int i = 0; i < count; i++) threads[i] = start_thread(run, i);
	for (int i = 0; i < count; i++) CHECK_OK(pthread_join(threads[i], NULL));
}

#endif
