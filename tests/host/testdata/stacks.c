// Small stacks, and fibers.
#include "host.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { KIB = 1 << 10, PAINT = 0xA5 };

// Overrunning it faults.
static stack_t guarded_stack(size_t size)
{
	const size_t guard = 64 * KIB;
	char *pages = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK_OK(mprotect(pages + guard, size, PROT_READ | PROT_WRITE));
	return (stack_t){.ss_sp = memset(pages + guard, PAINT, size), .ss_size = size};
}

static void (*work)(void);
static char *top_of_work;

static void do_work(int number)
{
	top_of_work = (char *)&number;
	work();
}

// A signal's stack can be of any size on every system. The kernel's frame takes part of it.
static void run_on_stack(const char *label, size_t size, void (*run)(void))
{
	const stack_t stack = guarded_stack(size);
	work = run;
	CHECK_OK(sigaltstack(&stack, NULL));
	CHECK_OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_work, .sa_flags = SA_ONSTACK}, NULL));
	raise(SIGUSR1);
	const unsigned char *lowest = stack.ss_sp;
	while (*lowest == PAINT) lowest++;
	printf("%s %ld\n", label, (long)(top_of_work - (const char *)lowest));
}

static void list_platforms(void)
{
	CHECK_OK(clGetPlatformIDs(0, NULL, &(cl_uint){0}));
}

static void translate(void)
{
	translated_call(first_device());
}

// Prints the bytes that each takes.
static void small_stacks(void)
{
	run_on_stack("first call", 64 * KIB, list_platforms);
	run_on_stack("later calls", 16 * KIB, every_kind_of_call);
	run_on_stack("translated call", 16 * KIB, translate);
}

static void fail_to_build(void)
{
	CHECK_EQUAL(clBuildProgram((cl_program)first_device(), 0, NULL, "-cl-std=CL1.2", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

// The driver is failing_builds.c.
static void failed_build(void)
{
	list_platforms();
	run_on_stack("failed build", 32 * KIB, fail_to_build);
}

#ifdef __GLIBC__

enum { FIBERS = 3 };
static ucontext_t scheduler, fibers[FIBERS];
static int running;
static bool finished[FIBERS];

static void yield(const char *stage, const uint64_t *args)
{
	(void)stage, (void)args;
	CHECK_OK(swapcontext(&fibers[running], &scheduler));
}

static void run_fiber(void)
{
	every_kind_of_call();
	finished[running] = true;
}

static void *resume(void *unused)
{
	CHECK_OK(swapcontext(&scheduler, &fibers[running]));
	return unused;
}

// Each yields whenever it reaches the driver, and is resumed out of turn, on this thread or a new one.
static void fibers_yield_in_the_driver(void)
{
	list_platforms();
	for (int i = 0; i < FIBERS; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = guarded_stack(64 * KIB);
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], run_fiber, 0);
	}
	int switches = 0;
	for (unsigned seed = 1; !(finished[0] && finished[1] && finished[2]);) {
		if (finished[running = rand_r(&seed) % FIBERS]) continue;
		in_driver = yield;
		if (++switches % 2) resume(NULL);
		else on_threads(1, resume);
		in_driver = NULL;
		every_kind_of_call();
	}
	CHECK(switches > 5 * FIBERS);
}

#else

static void fibers_yield_in_the_driver(void)
{
	not_possible_here("musl has no makecontext");
}

#endif

MAIN(SCENARIO(small_stacks), SCENARIO(failed_build), SCENARIO(fibers_yield_in_the_driver))
