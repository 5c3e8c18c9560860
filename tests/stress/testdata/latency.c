// Usage: latency THREADS forwarded|translated|failing
// Times each call, and prints percentiles in nanoseconds and how often the threads went to sleep.
#define _GNU_SOURCE
#include "calls.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

enum { CALLS = 1 << 22 };

static uint32_t samples[CALLS];
static int calls_each;
static void (*timed_call)(fake_platform *driver, uint32_t number);
static pthread_barrier_t start;
static atomic_long sleeps;

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static long times_asleep(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void succeeding_task(fake_platform *driver, uint32_t number)
{
	cl_event event;
	CHECK_OK(clEnqueueTask(echo_object(driver, number), (cl_kernel)&(echo_kernel){.succeeds = true}, 0, NULL, &event));
}

static void failing_task(fake_platform *driver, uint32_t number) { translated_task(driver, number, NULL); }

static void *measure(void *number)
{
	fake_platform *drivers[ECHO_DRIVERS];
	find_drivers(drivers);
	translated_task(drivers[0], 0, NULL);
	uint32_t *mine = memset(&samples[(uintptr_t)number * calls_each], 1, calls_each * sizeof *samples);
	pthread_barrier_wait(&start);
	const long before = times_asleep();
	for (int i = 0; i < calls_each; i++) {
		const uint64_t began = now();
		timed_call(drivers[0], i);
		mine[i] = now() - began;
	}
	sleeps += times_asleep() - before;
	return NULL;
}

static int ascending(const void *a, const void *b)
{
	return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 3);
	const int threads = atoi(argv[1]);
	timed_call = !strcmp(argv[2], "translated") ? succeeding_task : !strcmp(argv[2], "failing") ? failing_task : forwarded_call;
	calls_each = CALLS / threads;
	const size_t count = (size_t)calls_each * threads;
	pthread_barrier_init(&start, NULL, threads);
	run_threads(threads, measure);
	qsort(samples, count, sizeof *samples, ascending);
	printf("%10u%10u%10u%10ld\n", samples[count / 2], samples[count - count / 100], samples[count - count / 10000], sleeps);
	return 0;
}
