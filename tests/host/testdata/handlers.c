// Signal handlers that call, jump or exit, and threads that are stopped anywhere.
#include "host.h"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <sys/time.h>

enum { SIGNALS = 200 };

static volatile int handled;

static void handle(int number, void (*handler)(int))
{
	CHECK_OK(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL));
}

static void list_platforms(void)
{
	CHECK_OK(clGetPlatformIDs(0, NULL, &(cl_uint){0}));
}

// Each handler sets the next alarm, so that the interrupted code makes progress however slow the handlers are.
static void set_alarm(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + handled % 100}}, NULL);
}

static void call_in_handler(int number)
{
	every_kind_of_call();
	if (++handled < SIGNALS && number == SIGALRM) set_alarm();
}

static void handlers_call(void)
{
	list_platforms();
	handle(SIGALRM, call_in_handler);
	set_alarm();
	while (handled < SIGNALS) every_kind_of_call();
}

static sigjmp_buf outside;

static void jump_from_handler(int number)
{
	siglongjmp(outside, number);
}

static void handlers_jump(void)
{
	list_platforms();
	handle(SIGALRM, jump_from_handler);
	if (sigsetjmp(outside, true)) handled++;
	if (handled < SIGNALS) set_alarm();
	while (handled < SIGNALS) every_kind_of_call();
	every_kind_of_call();
	on_threads(2, make_every_kind_of_call);
}

static void call_at_exit(void)
{
	every_kind_of_call();
	puts("called");
}

static void exit_from_handler(int number)
{
	(void)number;
	exit(0);
}

static void a_handler_exits(void)
{
	list_platforms();
	atexit(call_at_exit);
	handle(SIGALRM, exit_from_handler);
	set_alarm();
	for (;;) every_kind_of_call();
}

// The argument of the next scenarios is the stage of the first call at which the signal arrives.

static void raise_at_stage(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, arguments[0])) return;
	in_driver = NULL;
	raise(SIGUSR1);
}

static void list_nothing_yet(void)
{
	CHECK_EQUAL(clGetPlatformIDs(0, NULL, &(cl_uint){0}), CL_PLATFORM_NOT_FOUND_KHR);
	handled++;
}

static void list_in_handler(int number)
{
	(void)number;
	list_nothing_yet();
}

// The handler's stack lies above the first call's.
static void a_handler_calls_in_the_first_call(void)
{
	char stack[1 << 16];
	CHECK_OK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
	CHECK_OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = list_in_handler, .sa_flags = SA_ONSTACK}, NULL));
	in_driver = raise_at_stage;
	every_kind_of_call();
	CHECK_EQUAL(handled, 1);
}

static void a_handler_jumps_from_the_first_call(void)
{
#ifndef __GLIBC__
	not_possible_here("musl gives no notice of a longjmp, so the thread keeps the init lock");
#endif
	handle(SIGUSR1, jump_from_handler);
	in_driver = raise_at_stage;
	if (sigsetjmp(outside, true)) handled++;
	every_kind_of_call();
	CHECK_EQUAL(handled, 1);
}

static void a_handler_exits_from_the_first_call(void)
{
	atexit(list_nothing_yet);
	handle(SIGUSR1, exit_from_handler);
	in_driver = raise_at_stage;
	every_kind_of_call();
	CHECK(!"reached");
}

static void *call_for_ever(void *unused)
{
	for (;;) every_kind_of_call();
	return unused;
}

// A garbage collector does this: it stops the other threads, and its finalizers release OpenCL objects.
static void calls_while_threads_are_stopped(void)
{
	enum { THREADS = 2 };
	pthread_t threads[THREADS];
	list_platforms();
	sem_init(&stopped, false, 0);
	sem_init(&resumed, false, 0);
	handle(SIGUSR1, stop_here);
	for (int i = 0; i < THREADS; i++) CHECK_OK(pthread_create(&threads[i], NULL, call_for_ever, NULL));
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < THREADS; i++) CHECK_OK(pthread_kill(threads[i], SIGUSR1));
		for (int i = 0; i < THREADS; i++) CHECK_OK(sem_wait(&stopped));
		every_kind_of_call();
		for (int i = 0; i < THREADS; i++) CHECK_OK(sem_post(&resumed));
		for (int i = 0; i < THREADS; i++) CHECK_OK(sem_wait(&stopped));
		usleep(100);
	}
	_exit(0);
}

static int stop_in_list(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)module, (void)size, (void)unused;
	stop_here(0);
	return 1;
}

static void stop_holding_both_locks(const char *stage, const uint64_t *args)
{
	(void)stage, (void)args;
	in_driver = NULL;
	dl_iterate_phdr(stop_in_list, NULL);
}

static void *open_library(void *path)
{
	return dlopen(path, RTLD_NOW);
}

// The argument is a fake that is not registered. Its constructor stops inside the dynamic linker.
static void calls_while_the_dynamic_linker_is_locked(void)
{
	pthread_t thread;
	list_platforms();
	sem_init(&stopped, false, 0);
	sem_init(&resumed, false, 0);
	in_driver = stop_holding_both_locks;
	CHECK_OK(pthread_create(&thread, NULL, open_library, arguments[0]));
	CHECK_OK(sem_wait(&stopped));
	every_kind_of_call();
	CHECK_OK(sem_post(&resumed));
	CHECK_OK(pthread_join(thread, NULL));
}

static bool dladdr_is_forbidden;

int dladdr(const void *address, Dl_info *info)
{
	CHECK(!dladdr_is_forbidden);
	return ((__typeof__(dladdr) *)dlsym(RTLD_NEXT, "dladdr"))(address, info);
}

// dladdr takes a lock. If a signal handler leaves that lock held, musl's exit hangs.
static void later_calls_do_not_ask_dladdr(void)
{
	list_platforms();
	dladdr_is_forbidden = true;
	every_kind_of_call();
}

static void stop_in_devices(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, "clGetDeviceIDs")) return;
	in_driver = NULL;
	stop_here(0);
}

// This is for PoCL, whose first clGetDeviceIDs the loader lets only one thread make at a time.
static void calls_while_the_devices_are_starting(void)
{
	pthread_t thread;
	sem_init(&stopped, false, 0);
	sem_init(&resumed, false, 0);
	in_driver = stop_in_devices;
	CHECK_OK(pthread_create(&thread, NULL, make_every_kind_of_call, NULL));
	CHECK_OK(sem_wait(&stopped));
	every_kind_of_call();
	_exit(0);
}

MAIN(SCENARIO(handlers_call), SCENARIO(handlers_jump), SCENARIO(a_handler_exits), SCENARIO(a_handler_calls_in_the_first_call),
     SCENARIO(a_handler_jumps_from_the_first_call), SCENARIO(a_handler_exits_from_the_first_call), SCENARIO(calls_while_threads_are_stopped),
     SCENARIO(calls_while_the_dynamic_linker_is_locked), SCENARIO(calls_while_the_devices_are_starting), SCENARIO(later_calls_do_not_ask_dladdr))
