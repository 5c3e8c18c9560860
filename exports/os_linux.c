// Linux: threads and time.
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "clmux.h"

// These are NULL in a host without ThreadSanitizer.
extern CLMUX_VISIBLE __attribute__((weak)) void __tsan_acquire(void *address), __tsan_release(void *address);
const clmux_fn clmux_os_tsan_acquire = (clmux_fn)__tsan_acquire, clmux_os_tsan_release = (clmux_fn)__tsan_release;

bool clmux_os_holds_loader_lock(void)
{
	return false;
}

// Returns nanoseconds, or 0 if there is no such clock.
static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) == 0 ? (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec : 0;
}

// The CPU clock ID serves as the thread ID: it is safe to read after the thread has ended.
uintptr_t clmux_os_thread(void)
{
	clockid_t clock;
	pthread_getcpuclockid(pthread_self(), &clock);
	return (uintptr_t)clock;
}

uintptr_t clmux_os_process(void)
{
	return (uintptr_t)getpid();
}

uint64_t clmux_os_cpu_time(uintptr_t thread)
{
	return read_clock((clockid_t)thread);
}

uint64_t clmux_os_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

// nanosleep is a cancellation point, and an OpenCL call must not be one.
void clmux_os_sleep_briefly(void)
{
	int cancellation;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	nanosleep(&(struct timespec){0, 250000}, NULL);
	pthread_setcancelstate(cancellation, NULL);
}
