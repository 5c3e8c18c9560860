// Usage: churn THREADS
// Short-lived threads, a few at a time, each make a translated call, and another from a destructor as they end.
#include "calls.h"

enum { AT_ONCE = 16 };

static fake_platform *drivers[ECHO_DRIVERS];
static pthread_key_t exit_key;

static void call_at_thread_exit(void *driver)
{
	translated_creation(driver, 1);
}

static void *live_briefly(void *number)
{
	fake_platform *driver = drivers[(uintptr_t)number % ECHO_DRIVERS];
	translated_task(driver, (uintptr_t)number, NULL);
	if ((uintptr_t)number % 2) CHECK_OK(pthread_setspecific(exit_key, driver));
	return NULL;
}

static void *start_loader(void *unused)
{
	find_drivers(drivers);
	return unused;
}

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 2);
	const int rounds = atoi(argv[1]) / AT_ONCE;
	run_threads(1, start_loader);
	CHECK_OK(pthread_key_create(&exit_key, call_at_thread_exit));
	for (int round = 0; round < rounds; round++) {
		if (round == rounds / 5) print_usage("warm");
		run_threads(AT_ONCE, live_briefly);
	}
	print_usage("end");
	return 0;
}
