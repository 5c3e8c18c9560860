// Usage: crowd THREADS
// Every thread is inside a translated call at once: none may wait for another to leave the driver.
#include "calls.h"

static pthread_barrier_t inside;

static void wait_for_all(void)
{
	pthread_barrier_wait(&inside);
}

static void *call(void *number)
{
	fake_platform *drivers[ECHO_DRIVERS];
	find_drivers(drivers);
	translated_task(drivers[(uintptr_t)number % ECHO_DRIVERS], (uintptr_t)number, wait_for_all);
	return NULL;
}

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 2);
	pthread_barrier_init(&inside, NULL, atoi(argv[1]));
	run_threads(atoi(argv[1]), call);
	print_usage("end");
	return 0;
}
