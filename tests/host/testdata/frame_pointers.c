// A profiler that follows arm64's frame pointers, in a handler that has no stack of its own.
#include "host.h"

#ifdef __aarch64__
#include <sys/time.h>
#include <ucontext.h>

struct frame_record {
	const struct frame_record *caller;
	const void *return_address;
};

enum { SAMPLES = 3000 };
static const struct frame_record *hosts_frame;
static volatile int samples, deep_samples;

static void schedule_sample(void)
{
	CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL));
}

static void take_sample(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
	uintptr_t lowest = registers->sp; // The signal's own frame has overwritten what lay below.
	int depth = 0;
	for (const struct frame_record *frame = (void *)registers->regs[29]; frame != hosts_frame; frame = frame->caller, depth++) {
		CHECK((uintptr_t)frame >= lowest && frame < hosts_frame);
		lowest = (uintptr_t)(frame + 1);
	}
	deep_samples += depth > 2;
	if (++samples < SAMPLES) schedule_sample();
}

static void a_profiler_finds_the_hosts_frame(void)
{
	const cl_device_id device = first_device();
	hosts_frame = __builtin_frame_address(0);
	CHECK_OK(sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL));
	schedule_sample();
	while (samples < SAMPLES) translated_call(device);
	CHECK(deep_samples > SAMPLES / 10);
}
#else
static void a_profiler_finds_the_hosts_frame(void)
{
	not_possible_here("only on arm64 does Go keep a frame pointer below the stack pointer");
}
#endif

MAIN(SCENARIO(a_profiler_finds_the_hosts_frame))
