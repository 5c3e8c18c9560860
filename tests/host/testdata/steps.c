// A signal after every instruction of a call, by x86's trap flag.
#include "host.h"

#include <link.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __GLIBC__
#include <execinfo.h>
#endif

static cl_device_id device;
static void (*at_each_step)(void);
static volatile bool stepping;
static long steps;
static uintptr_t next_instruction;

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
#if defined(__x86_64__) || defined(__i386__)
	enum { TRAP_FLAG = 0x100 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	registers[REG_EFL] = stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
#ifdef __i386__
	next_instruction = registers[REG_EIP];
#else
	next_instruction = registers[REG_RIP];
#endif
	steps++;
	at_each_step();
#else
	(void)context;
	not_possible_here("only x86 lets a program step itself");
#endif
}

static void start_stepping(void (*each)(void))
{
	at_each_step = each;
	CHECK_OK(sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL));
	stepping = true;
	raise(SIGTRAP);
}

static void step_through_calls(void (*each)(void))
{
	device = first_device();
	start_stepping(each);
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

// On 386 the C compiler's start files give every library these two helpers, without unwind records.
static bool is_in_start_file_helper(void)
{
	const char *code = (const char *)next_instruction;
	if (*code == '\xC3') code -= 3;
	return sizeof code == 4 && (!strncmp(code, "\x8B\x1C\x24\xC3", 4) || !strncmp(code, "\x8B\x14\x24\xC3", 4));
}

static void check_backtrace(void)
{
	CHECK(is_in_start_file_helper() || outermost_frame() == start_of_program);
}

// As profilers, crash reporters and asynchronous cancellation need.
static void the_stack_unwinds_at_every_instruction(void)
{
	start_of_program = outermost_frame();
	every_kind_of_call();
	step_through_calls(check_backtrace);
}

static sigjmp_buf outside;
static long last_step;
static bool *reached_a_lock; // shared with the parent

static void jump_at_the_last_step(void)
{
	*reached_a_lock = next_instruction == (uintptr_t)dl_iterate_phdr;
	if (steps == last_step || *reached_a_lock) siglongjmp(outside, 1);
}

static void jump_and_call_again(void)
{
	if (!sigsetjmp(outside, true)) {
		start_stepping(jump_at_the_last_step);
		first_device();
		CHECK(false);
	}
	every_kind_of_call();
}

// At steps all the way until the C library takes a lock, from which no program may jump.
static void a_handler_jumps_as_the_first_call_begins(void)
{
#if !defined(__GLIBC__) || !(defined(__x86_64__) || defined(__i386__))
	not_possible_here("it needs x86's steps, and glibc's notice of a jump");
#endif
	reached_a_lock = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (last_step = 1; !*reached_a_lock; last_step += 11) in_child(jump_and_call_again);
	CHECK(last_step > 100);
}

MAIN(SCENARIO(a_handler_calls_at_every_instruction), SCENARIO(the_stack_unwinds_at_every_instruction),
     SCENARIO(a_handler_jumps_as_the_first_call_begins))
