// Starts the Go runtime at the first call, and keeps it from touching the host.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "clmux.h"
#include "os_linux.h"

void clmuxRun(clmux_call *call); // The way into Go.

// The link fails without these.
extern FROM_LINKER void (*const clmux_go_start[])(int argc, void *argv);
extern FROM_LINKER struct go_signal {
	int32_t flags;
	const char *name;
	intptr_t name_length;
} clmux_go_signals[_NSIG] __asm__("runtime.sigtable");
extern FROM_LINKER uint32_t clmux_go_os_init __asm__("os..inittask");

bool clmux_go_is_running;
static __thread bool adopted __attribute__((tls_model("initial-exec")));

// Go acts on a signal only as its table says. With no flags it installs no
// handler, alters none and unblocks nothing, so there is no moment in which
// one of the host's signals could reach it. The two that libc keeps for
// itself stay as they are: Go moves their handlers off its small stacks.
static bool hide_signals_from_go(void)
{
	enum { LIBC_CANCEL = 32, LIBC_SETXID = 33 };
	const struct go_signal *known = &clmux_go_signals[SIGSEGV];
	if (known->name_length < 7 || known->name_length > 80 || memcmp(known->name, "SIGSEGV", 7) != 0) return false;
	for (int number = 1; number < _NSIG; number++) {
		if (number != LIBC_CANCEL && number != LIBC_SETXID) clmux_go_signals[number].flags = 0;
	}
	return true;
}

// What the kernel would give a program, with an environment of our own. Go keeps pointers into it.
static void *private_argv(void)
{
	static uint8_t random_seed[16]; // Go overwrites the bytes that it is given.
	static struct {
		const char *strings[7];
		unsigned long auxv[7][2];
	} start = {.strings = {
		"clmux", NULL,
		"GOMAXPROCS=1",
		// A collection starts the poller, which keeps descriptors, so the limit is a last resort.
		"GOGC=off", "GOMEMLIMIT=1GiB",
		"GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,gcshrinkstackoff=1,disablethp=1,"
		"memprofilerate=0,profstackdepth=0,decoratemappings=0",
		NULL,
	}};
	static const unsigned long passed[] = {AT_RANDOM, AT_PAGESZ, AT_HWCAP, AT_HWCAP2, AT_SYSINFO_EHDR, AT_SECURE};
	for (size_t i = 0; i < sizeof passed / sizeof *passed; i++) {
		start.auxv[i][0] = passed[i];
		start.auxv[i][1] = getauxval(passed[i]);
	}
	start.auxv[0][1] = (unsigned long)memcpy(random_seed, (const void *)getauxval(AT_RANDOM), sizeof random_seed);
	return &start;
}

// Go's threads inherit the floating-point mode, and Go expects no traps.
static uint32_t swap_float_mode(uint32_t mode)
{
#if defined(__x86_64__) || defined(__i386__)
	uint32_t previous;
	__asm__ volatile("stmxcsr %0\n\tldmxcsr %1" : "=m"(previous) : "m"(mode));
	return previous;
#else
	return mode;
#endif
}

static void block_signals(sigset_t *previous)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, previous);
}

// On 386, Go resets the x87 unit's traps, rounding and precision on each new
// thread, and purego pops its empty stack after each call, which is a trap.
static void run_in_go(clmux_call *call)
{
#ifdef __i386__
	struct {
		uint32_t words[7];
	} x87;
	__asm__ volatile("fnstenv %0" : "=m"(x87)); // This also masks every trap.
	clmuxRun(call);
	__asm__ volatile("fldenv %0" : : "m"(x87));
#else
	clmuxRun(call);
#endif
}

// Go gives a thread an alternate stack when it first enters, and only then.
static void adopt_thread(void)
{
	sigset_t mask;
	stack_t stack;
	clmux_call call;
	block_signals(&mask);
	sigaltstack(NULL, &stack);
	call.task = CLMUX_TASK_ADOPT;
	run_in_go(&call);
	if (stack.ss_flags & SS_DISABLE) sigaltstack(&stack, NULL);
	adopted = true;
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void start_runtime(void)
{
	enum { INIT_DONE = 2, DEFAULT_FLOAT_MODE = 0x1F80 };
	// purego links package os, whose start-up would poll a non-blocking stdin. We use none of it.
	clmux_go_os_init = INIT_DONE;

	struct rlimit before, after;
	getrlimit(RLIMIT_NOFILE, &before);
	const uint32_t float_mode = swap_float_mode(DEFAULT_FLOAT_MODE);
	clmux_go_start[0](1, private_argv());
	adopt_thread(); // This waits until Go is up.
	swap_float_mode(float_mode);
	// Package syscall raises the limit to one below its maximum.
	getrlimit(RLIMIT_NOFILE, &after);
	if (after.rlim_cur != before.rlim_cur && after.rlim_cur == before.rlim_max - 1) setrlimit(RLIMIT_NOFILE, &before);
}

cl_int clmux_os_start_go(void)
{
	if (clmux_go_is_running) return CL_SUCCESS;
	// Go's threads inherit this mask and keep it.
	sigset_t mask;
	int cancellation;
	block_signals(&mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	const cl_int status = hide_signals_from_go() ? clmux_secure_room() : CL_OUT_OF_HOST_MEMORY;
	if (status == CL_SUCCESS) {
		clmux_look_for_collector();
		start_runtime();
		CLMUX_RELEASE(clmux_go_is_running, true);
	}
	pthread_setcancelstate(cancellation, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return status;
}

bool clmux_os_enter_go(enum clmux_task task, clmux_call *call)
{
	if (clmux_forked || !CLMUX_ACQUIRE(clmux_go_is_running)) return false;
	// Cancellation cannot unwind Go's frames.
	int cancellation;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	if (!adopted) adopt_thread();
	if (task == CLMUX_TASK_LOAD) clmux_count_modules();
	call->task = task;
	if (clmux_host_collects) clmux_hold_collector();
	run_in_go(call);
	if (clmux_host_collects) clmux_admit_collector();
	if (task == CLMUX_TASK_LOAD) clmux_release_start_up_pages();
	pthread_setcancelstate(cancellation, NULL);
	return true;
}
