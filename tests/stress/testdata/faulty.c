// Starts the loader, then races and leaks, to show that a sanitizer is at work.
#include "calls.h"

#include <stdatomic.h>

static void *volatile shared;
static atomic_int turn;

static void *leak(void *number)
{
	while (atomic_load_explicit(&turn, memory_order_relaxed) != (intptr_t)number) sched_yield();
	shared = malloc(100);
	atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
	return NULL;
}

int main(void)
{
	fake_platform *drivers[ECHO_DRIVERS];
	find_drivers(drivers);
	run_threads(8, leak);
	return 0;
}
