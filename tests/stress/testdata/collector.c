// The Boehm collector stops threads by signal, over and over, while they make the first call and translated ones.
#define GC_THREADS
#include <gc.h>

#include "calls.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { CALLERS = 3, CALLS_BETWEEN_CHECKS = 20000 };

static atomic_int finished;

// This runs inside the driver, and would wait for ever if the loader had blocked the collector's signal.
static void await_collection(void)
{
	for (const GC_word first = GC_get_gc_no(); GC_get_gc_no() < first + 2;) usleep(100);
}

static void *call(void *number)
{
	uint64_t state = (uintptr_t)number;
	fake_platform *drivers[ECHO_DRIVERS];
	find_drivers(drivers);
	for (int round = 0; round < 5; round++) {
		for (int i = 0; i < CALLS_BETWEEN_CHECKS; i++) random_call(drivers, &state);
		translated_task(drivers[0], round, await_collection);
	}
	sigset_t mask;
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	CHECK(!sigismember(&mask, GC_get_suspend_signal()));
	finished++;
	return NULL;
}

int main(void)
{
	GC_INIT();
	pthread_t threads[CALLERS];
	for (int i = 0; i < CALLERS; i++) threads[i] = start_thread(call, i);
	while (finished < CALLERS) {
		GC_gcollect();
		usleep(100);
	}
	for (int i = 0; i < CALLERS; i++) CHECK_OK(pthread_join(threads[i], NULL));
	return 0;
}
