// Usage: calls FUNCTION FIRST COUNT BATCH
// Prints the nanoseconds a call takes, going round COUNT platforms from FIRST:
// the fastest of many batches. With -DDIRECT it calls through the driver's own table.
// With HEAP_TABLE set, the calls are on an object that has a copy of the table on the heap.
#include <time.h>

#include "check.h"

#ifdef DIRECT
#define CALL(name, object, ...) ((clmux_##name##_fn)((fake_object *)(object))->dispatch[CLMUX_##name])(object, ##__VA_ARGS__)
#else
#define CALL(name, object, ...) name(object, ##__VA_ARGS__)
#endif

static double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

#define LOOP(name, failure)                                                                      \
	__attribute__((aligned(64))) static int loop_##name(void **objects, int count, int calls) \
	{                                                                                        \
		int failed = 0;                                                                  \
		for (int i = 0, turn = 0; i < calls; i++, turn = turn + 1 == count ? 0 : turn + 1) { \
			void *o = objects[turn];                                                 \
			failed |= failure;                                                       \
		}                                                                                \
		return failed;                                                                   \
	}

static const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
static cl_event event;

LOOP(clFlush, CALL(clFlush, o))
LOOP(clSetKernelArg, CALL(clSetKernelArg, o, 0, 4, &event))
LOOP(clGetDeviceInfo, CALL(clGetDeviceInfo, o, CL_DEVICE_TYPE, 0, NULL, NULL))
LOOP(clEnqueueNDRangeKernel, CALL(clEnqueueNDRangeKernel, o, o, 1, NULL, NULL, NULL, 0, NULL, NULL))
LOOP(clRetainDevice, CALL(clRetainDevice, o))
LOOP(clRetainCommandQueue, CALL(clRetainCommandQueue, o))
LOOP(clCreateCommandQueueWithProperties, !CALL(clCreateCommandQueueWithProperties, o, o, profiling, NULL))
LOOP(clEnqueueMarkerWithWaitList, CALL(clEnqueueMarkerWithWaitList, o, 1, (cl_event *)&objects[turn], &event))

#define NAMED(name) {#name, loop_##name}
static const struct {
	const char *name;
	int (*run)(void **, int, int);
} loops[] = {
	NAMED(clFlush), NAMED(clSetKernelArg), NAMED(clGetDeviceInfo), NAMED(clEnqueueNDRangeKernel),
	NAMED(clRetainDevice), NAMED(clCreateCommandQueueWithProperties), NAMED(clEnqueueMarkerWithWaitList), NAMED(clRetainCommandQueue),
};

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 5);
	const int first = atoi(argv[2]), count = atoi(argv[3]), batch = atoi(argv[4]);
	void *platforms[16];
	cl_uint found = 0;
	// A loader that predates cl_khr_icd 2.0 may find no platform.
	if (clGetPlatformIDs(16, (cl_platform_id *)platforms, &found) != CL_SUCCESS) return 0;
	CHECK((int)found >= first + count);
	fake_object copy;
	if (getenv("HEAP_TABLE")) {
		copy = *(fake_object *)platforms[first];
		copy.dispatch = memcpy(malloc(sizeof(fake_fn[CLMUX_SLOTS])), copy.dispatch, sizeof(fake_fn[CLMUX_SLOTS]));
		platforms[first] = &copy;
	}
	for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
		if (strcmp(loops[i].name, argv[1])) continue;
		double best = 1e18;
		for (int round = 0; round < 30; round++) {
			const double began = now();
			CHECK_OK(loops[i].run(platforms + first, count, batch));
			const double took = now() - began;
			best = took < best ? took : best;
		}
		printf("ns %f\n", best / batch);
	}
	return 0;
}
