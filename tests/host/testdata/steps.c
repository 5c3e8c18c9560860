// A signal after every instruction of a call, by x86's trap flag. Other processors have
// no such flag, so there a timer interrupts the same calls at thousands of places.
#include "host.h"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#ifdef __GLIBC__
#include <execinfo.h>
#endif

static cl_device_id device;
static void (*at_each_step)(void);
static volatile bool stepping;
static volatile long steps;
static uintptr_t next_instruction;

#if defined(__x86_64__) || defined(__i386__)
#define HAS_TRAP_FLAG 1
enum { STEP_SIGNAL = SIGTRAP, TRAP_FLAG = 0x100 };
#else
#define HAS_TRAP_FLAG 0
enum { STEP_SIGNAL = SIGALRM };
#endif

static void on_step(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
	next_instruction = registers->PROGRAM_COUNTER;
	steps++;
	at_each_step();
#if HAS_TRAP_FLAG
	registers->gregs[REG_EFL] = stepping ? registers->gregs[REG_EFL] | TRAP_FLAG : registers->gregs[REG_EFL] & ~TRAP_FLAG;
#else
	if (stepping) CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL));
#endif
}

static void start_stepping(void (*each)(void))
{
	at_each_step = each;
	CHECK_OK(sigaction(STEP_SIGNAL, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL));
	stepping = true;
	raise(STEP_SIGNAL);
}

static bool is_in_vdso(uintptr_t address)
{
	const uintptr_t base = getauxval(AT_SYSINFO_EHDR);
	if (!base) return false;
	const ElfW(Phdr) *segment = (void *)(base + ((ElfW(Ehdr) *)base)->e_phoff);
	while (segment->p_type != PT_LOAD) segment++;
	return address - base < segment->p_memsz;
}

static void (*slow_work)(void);

// The kernel's code for reading the clock starts over if a tick comes meanwhile. With slow steps, one always does.
static void work_outside_vdso(void)
{
	if (!is_in_vdso(next_instruction)) slow_work();
}

static void step_through_calls(void (*each)(void))
{
	device = first_device();
	slow_work = each;
	start_stepping(work_outside_vdso);
	do {
		forwarded_call(device);
		translated_call(device);
	} while (!HAS_TRAP_FLAG && steps < 3000);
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

static __attribute__((unused)) uintptr_t start_of_memcpy;

// Some code that the toolchain adds to every library has no unwind record.
static bool lacks_unwind_record(void)
{
#if defined(__i386__) // Two helpers in the start files.
	if (next_instruction - start_of_memcpy < 32 << 10) return true; // The driver calls it, and glibc's has a wrong record.
	const char *code = (const char *)next_instruction;
	if (*code == '\xC3') code -= 3;
	return !strncmp(code, "\x8B\x1C\x24\xC3", 4) || !strncmp(code, "\x8B\x14\x24\xC3", 4);
#elif HAS_TRAP_FLAG
	return false;
#else // The PLT, which comes before the code whose offset is the argument. Other modules have one too.
	Dl_info here, loader;
	CHECK(dladdr((void *)clFlush, &loader));
	return !dladdr((void *)next_instruction, &here) || here.dli_fbase != loader.dli_fbase ||
	       next_instruction - (uintptr_t)loader.dli_fbase < strtoul(arguments[0], NULL, 10);
#endif
}

static void check_backtrace(void)
{
	CHECK(lacks_unwind_record() || outermost_frame() == start_of_program);
}

// Profilers, crash reporters and asynchronous cancellation need this.
static void the_stack_unwinds_at_every_instruction(void)
{
#ifdef __arm__
	not_possible_here("on 32-bit Arm, unwind tables are exact only at calls, for C as for Go");
#endif
	start_of_program = outermost_frame();
	start_of_memcpy = (uintptr_t)dlsym(RTLD_DEFAULT, "memcpy");
	every_kind_of_call();
	step_through_calls(check_backtrace);
}

static int stages;

static void check_backtrace_in_driver(const char *stage, const uint64_t *args)
{
	(void)args;
	if (!strcmp(stage, "load")) return; // Not every system's dynamic linker has unwind tables.
	CHECK(outermost_frame() == start_of_program);
	stages++;
}

static void the_stack_unwinds_from_the_driver(void)
{
	start_of_program = outermost_frame();
	in_driver = check_backtrace_in_driver;
	every_kind_of_call();
	CHECK(stages > 5);
}

static sigjmp_buf outside;
static long last_step;
static uintptr_t start_of_getenv;
static bool *reached_the_settings; // shared with the parent

static void jump_at_the_last_step(void)
{
	*reached_the_settings = next_instruction == start_of_getenv;
	if (steps == last_step || *reached_the_settings) siglongjmp(outside, 1);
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

// Jumps out at every 11th instruction, each time in a new child, until the thread holds the init lock and calls getenv.
// The arguments are which share of those jumps to make, and how many shares there are.
static void a_handler_jumps_as_the_first_call_begins(void)
{
#if !defined(__GLIBC__) || !HAS_TRAP_FLAG
	not_possible_here("it needs x86's steps, and glibc's notice of a jump");
#endif
	start_of_getenv = (uintptr_t)dlsym(RTLD_DEFAULT, "getenv");
	reached_the_settings = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const long share = atol(arguments[0]), shares = atol(arguments[1]);
	for (last_step = 1 + 11 * share; !*reached_the_settings; last_step += 11 * shares) in_child(jump_and_call_again);
	CHECK(last_step > 100);
}

MAIN(SCENARIO(a_handler_calls_at_every_instruction), SCENARIO(the_stack_unwinds_at_every_instruction),
     SCENARIO(the_stack_unwinds_from_the_driver), SCENARIO(a_handler_jumps_as_the_first_call_begins))
