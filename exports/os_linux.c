// Linux: threads, time and the process's modules.
#define _GNU_SOURCE
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "clmux.h"

// These are NULL in a host without ThreadSanitizer.
extern CLMUX_VISIBLE __attribute__((weak)) void __tsan_acquire(void *address), __tsan_release(void *address);
const clmux_fn clmux_os_tsan_acquire = (clmux_fn)__tsan_acquire, clmux_os_tsan_release = (clmux_fn)__tsan_release;

// Modules are listed in load order. Those from this position on came after the first call began.
static int first_new_module = INT_MAX;

typedef struct {
	uintptr_t address;
	int position;
} module_search;

static int holds_code(struct dl_phdr_info *module, size_t size, void *data)
{
	(void)size;
	module_search *search = data;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		const uintptr_t offset = search->address - module->dlpi_addr - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && offset < segment->p_memsz) return 1;
	}
	search->position++;
	return 0;
}

// A child forked meanwhile keeps libc's list locked, so this waits until
// loading has begun: such a child never reads the list.
void clmux_os_watch_loads(bool watching)
{
	// An attempt that was cut short has counted already, and has since opened drivers.
	if (!watching || CLMUX_ACQUIRE(first_new_module) != INT_MAX) return;
	module_search all = {0, 0};
	dl_iterate_phdr(holds_code, &all);
	CLMUX_RELEASE(first_new_module, all.position);
}

bool clmux_os_is_new_code(uintptr_t address)
{
	module_search search = {address, 0};
	return dl_iterate_phdr(holds_code, &search) && search.position >= CLMUX_ACQUIRE(first_new_module);
}

bool clmux_os_holds_loader_lock(void)
{
	return false;
}

// Nanoseconds, or 0 if there is no such clock.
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

// An OpenCL call is no cancellation point.
void clmux_os_nap(void)
{
	int cancellation;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	nanosleep(&(struct timespec){0, 250000}, NULL);
	pthread_setcancelstate(cancellation, NULL);
}
