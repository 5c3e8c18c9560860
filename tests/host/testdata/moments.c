// Calls at awkward moments of a process's life.
#include "host.h"

#include <limits.h>
#include <ucontext.h>

static void first_call_after_fork(void)
{
	in_child(enter_go);
	enter_go();
}

static void without_go(void)
{
	for (int i = 0; i < 200; i++) forwarded_calls_work();
	CHECK_EQUAL(clRetainDevice(first_device()), CL_INVALID_OPERATION);
}

static void child_and_grandchild(void)
{
	without_go();
	in_child(without_go);
}

static void calls_in_a_forked_child(void)
{
	enter_go();
	in_child(child_and_grandchild);
	enter_go();
}

static pthread_barrier_t line;

static void *race(void *unused)
{
	pthread_barrier_wait(&line);
	forwarded_calls_work();
	enter_go();
	return unused;
}

static void first_call_from_many_threads(void)
{
	pthread_barrier_init(&line, NULL, 64);
	on_threads(64, race);
}

// It may find no platform, but it must not wait for a thread that it lacks.
static void list_without_hanging(void)
{
	cl_uint count;
	const cl_int status = clGetPlatformIDs(0, NULL, &count);
	CHECK(status == CL_SUCCESS || status == CL_PLATFORM_NOT_FOUND_KHR);
	_exit(0);
}

static void fork_during_the_first_call(void)
{
	pthread_t thread;
	pthread_barrier_init(&line, NULL, 2);
	pthread_create(&thread, NULL, race, NULL);
	pthread_barrier_wait(&line);
	for (int i = 0; i < 5; i++) in_child(list_without_hanging);
	pthread_join(thread, NULL);
}

static void *call_while_cancelled(void *finished)
{
	pthread_cancel(pthread_self());
	enter_go();
	*(bool *)finished = true;
	pthread_testcancel();
	return NULL;
}

static void first_call_from_a_cancelled_thread(void)
{
	pthread_t thread;
	bool finished = false;
	void *result;
	pthread_create(&thread, NULL, call_while_cancelled, &finished);
	pthread_join(thread, &result);
	CHECK(finished && result == PTHREAD_CANCELED);
	enter_go();
}

static void first_call_from_a_small_stack(void)
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	CHECK_OK(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN + (48 << 10)));
	pthread_barrier_init(&line, NULL, 1);
	CHECK_OK(pthread_create(&thread, &small, race, NULL));
	pthread_join(thread, NULL);
}

static void calls_from_fibers(void)
{
#ifdef __GLIBC__ // musl has no makecontext.
	for (int i = 0; i < 3; i++) {
		ucontext_t home, fiber;
		getcontext(&fiber);
		fiber.uc_stack = (stack_t){.ss_sp = malloc(256 << 10), .ss_size = 256 << 10};
		fiber.uc_link = &home;
		makecontext(&fiber, enter_go, 0);
		CHECK_OK(swapcontext(&home, &fiber));
		enter_go();
	}
#else
	CHECK(!"supported");
#endif
}

static bool call_when_exiting;

static void exit_handler(void)
{
	forwarded_calls_work();
	enter_go();
	puts("called");
}

__attribute__((destructor)) static void destructor(void)
{
	if (call_when_exiting) exit_handler();
}

static void first_call_at_exit(void)
{
	atexit(exit_handler);
	call_when_exiting = true;
}

static void calls_at_exit(void)
{
	first_call_at_exit();
	enter_go();
}

static void *outlive_main(void *unused)
{
	usleep(50000);
	enter_go();
	puts("outlived");
	return unused;
}

static void main_thread_leaves_first(void)
{
	pthread_t thread;
	enter_go();
	CHECK_OK(pthread_create(&thread, NULL, outlive_main, NULL));
	pthread_exit(NULL);
}

MAIN(SCENARIO(main_thread_leaves_first),
     SCENARIO(first_call_after_fork), SCENARIO(calls_in_a_forked_child), SCENARIO(first_call_from_many_threads),
     SCENARIO(fork_during_the_first_call), SCENARIO(first_call_from_a_cancelled_thread), SCENARIO(first_call_from_a_small_stack),
     SCENARIO(calls_from_fibers), SCENARIO(first_call_at_exit), SCENARIO(calls_at_exit))
