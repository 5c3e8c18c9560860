// A signal after every instruction of a call, by x86's trap flag.
#include "host.h"

#include <ucontext.h>

#ifdef __GLIBC__
#include <execinfo.h>
#endif

static cl_device_id device;
static void (*at_each_step)(void);
static volatile bool stepping;
static long steps;

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
#if defined(__x86_64__) || defined(__i386__)
	enum { TRAP_FLAG = 0x100 };
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
	*flags = stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
	steps++;
	at_each_step();
#else
	(void)context;
	not_possible_here("only x86 lets a program step itself");
#endif
}

static void step_through_calls(void (*each)(void))
{
	at_each_step = each;
	CHECK_OK(sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL));
	device = first_device();
	stepping = true;
	raise(SIGTRAP);
	forwarded_call(device);
	translated_call(device);
	stepping = false;
	CHECK(steps > 200);
}

static void make_calls(void)
{
	forwarded_call(device);
	translated_call(device);
}

static void a_handler_calls_at_every_instruction(void)
{
	step_through_calls(make_calls);
}

static __attribute__((unused)) void *start_of_program;

static void *outermost_frame(void)
{
#ifdef __GLIBC__
	void *frames[64];
	return frames[backtrace(frames, 64) - 1];
#else
	not_possible_here("musl has no unwinder");
#endif
}

static void check_backtrace(void)
{
	CHECK(outermost_frame() == start_of_program);
}

// As profilers, crash reporters and asynchronous cancellation need.
static void the_stack_unwinds_at_every_instruction(void)
{
	start_of_program = outermost_frame();
	every_kind_of_call();
	step_through_calls(check_backtrace);
}

MAIN(SCENARIO(a_handler_calls_at_every_instruction), SCENARIO(the_stack_unwinds_at_every_instruction))
