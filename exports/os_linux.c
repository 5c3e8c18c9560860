// Linux: threads, time and the process's memory.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "clmux.h"
#include "os_linux.h"

#define SECOND ((uint64_t)1000000000)

bool clmux_forked;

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

// The position of the module whose code holds the address, or -1.
static int module_position(uintptr_t address)
{
	module_search search = {address, 0};
	return dl_iterate_phdr(holds_code, &search) ? search.position : -1;
}

static void after_fork_in_child(void)
{
	clmux_forked = clmux_loading_thread() || clmux_go_is_running;
}

// Threads that race here each register, which is harmless. With pthread_once,
// a child that was forked part-way would wait for ever on musl.
void clmux_os_prepare(void)
{
	static bool prepared;
	if (CLMUX_ACQUIRE(prepared)) return;
	pthread_atfork(NULL, NULL, after_fork_in_child);
	CLMUX_RELEASE(prepared, true);
}

// A child forked meanwhile keeps libc's list locked, so this waits until
// loading has begun: such a child never reads the list.
void clmux_count_modules(void)
{
	module_search all = {0, 0};
	dl_iterate_phdr(holds_code, &all);
	CLMUX_RELEASE(first_new_module, all.position);
}

// Nanoseconds, or 0 if there is no such clock.
static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) == 0 ? (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec : 0;
}

static bool runs_within_a_second(uintptr_t thread)
{
	const uint64_t began = clmux_os_now(), used = read_clock((clockid_t)thread);
	while (clmux_os_now() - began < SECOND) {
		clmux_os_nap();
		if (CLMUX_ACQUIRE(clmux_loaded) || read_clock((clockid_t)thread) != used) return true;
	}
	return false;
}

// A driver that is being loaded may be waiting for a thread of its own, which
// calls us. So code that came after the first call began waits only while the
// loading thread works, and not for ever: that work may be polling.
bool clmux_os_may_wait(const void *caller, uint64_t nanoseconds)
{
	if (clmux_forked) return false;
	if (nanoseconds < SECOND / 10 || module_position((uintptr_t)caller) < CLMUX_ACQUIRE(first_new_module)) return true;
	return nanoseconds < 10 * SECOND && runs_within_a_second(clmux_loading_thread());
}

// The kernel does the read. Of the calls that report EFAULT, futex needs no
// descriptor and no sandbox forbids it.
bool clmux_os_readable(const void *address)
{
	enum { WAIT_PRIVATE = 128, UNLIKELY_VALUE = 0x636C6D78 };
	const int host_errno = errno;
	const struct timespec no_time = {0, 0};
	const bool readable = (uintptr_t)address % sizeof(void *) == 0 &&
	                      (syscall(SYS_futex, address, WAIT_PRIVATE, UNLIKELY_VALUE, &no_time, NULL, 0) == 0 || errno != EFAULT);
	errno = host_errno;
	return readable;
}

bool clmux_os_is_foreign_code(const clmux_fn *word)
{
	const int position = clmux_os_readable(word) ? module_position(*word) : -1;
	return position >= 0 && position != module_position((uintptr_t)holds_code);
}

// A thread goes by its CPU clock, which is safe to read after it has ended.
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

__attribute__((destructor)) static void at_exit(void)
{
	clmux_deinit_layers();
}
