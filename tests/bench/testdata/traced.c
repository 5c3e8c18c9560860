// Usage: traced calls|launches THREADS COUNT BATCHES
// Prints two times in nanoseconds, each from the fastest batch. The first is the CPU time for each call or launch,
// which includes system time and, for launches, the driver's threads. The second is the elapsed time for each call or
// launch of one thread.
#include <pthread.h>
#include <time.h>

#include "check.h"

static cl_command_queue queue;
static cl_program program;
static int count;
static _Atomic long long used;

static double read_clock(clockid_t clock)
{
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

static void *calls(void *kernel)
{
	used -= (long long)read_clock(CLOCK_THREAD_CPUTIME_ID);
	for (int i = 0; i < count; i++) CHECK_OK(clSetKernelArg(kernel, 0, sizeof i, &i));
	used += (long long)read_clock(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

static void *launches(void *kernel)
{
	used -= (long long)read_clock(CLOCK_PROCESS_CPUTIME_ID);
	for (int i = 1; i <= count; i++) {
		CHECK_OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
		if (i % 100 == 0 || i == count) CHECK_OK(clFinish(queue));
	}
	used += (long long)read_clock(CLOCK_PROCESS_CPUTIME_ID);
	return NULL;
}

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 5);
	const int threads = atoi(argv[2]);
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	const cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	queue = clCreateCommandQueue(context, device, 0, NULL);
	program = clCreateProgramWithSource(context, 1, (const char *[]){"kernel void empty(int a) {}"}, NULL, NULL);
	CHECK_OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	cl_kernel kernels[threads];
	count = 1;
	for (int i = 0; i < threads; i++) {
		calls(kernels[i] = clCreateKernel(program, "empty", NULL));
		launches(kernels[i]);
	}

	pthread_t running[threads];
	count = atoi(argv[3]);
	double cpu = 1e18, wall = 1e18;
	for (int batch = atoi(argv[4]); batch > 0; batch--) {
		double took = -read_clock(CLOCK_MONOTONIC);
		used = 0;
		for (int i = 0; i < threads; i++) CHECK_OK(pthread_create(&running[i], NULL, strcmp(argv[1], "calls") ? launches : calls, kernels[i]));
		for (int i = 0; i < threads; i++) CHECK_OK(pthread_join(running[i], NULL));
		took += read_clock(CLOCK_MONOTONIC);
		cpu = used < cpu ? used : cpu, wall = took < wall ? took : wall;
	}
	printf("cpu %f\nwall %f\n", cpu / count / threads, wall / count);
	return 0;
}
