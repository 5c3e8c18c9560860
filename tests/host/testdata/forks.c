// Calls in the children of fork, _Fork and daemon.
#include "host.h"

#include <dlfcn.h>
#include <ucontext.h>

static void child_and_grandchild(void)
{
	every_kind_of_call();
	in_child(every_kind_of_call);
}

static void first_call_after_fork(void)
{
	in_child(child_and_grandchild);
	every_kind_of_call();
}

// The child is then the first to use the driver's secondary table, and to make a translated call.
static void list_platforms(void)
{
	CHECK_OK(clGetPlatformIDs(0, NULL, &(cl_uint){0}));
}

static void calls_after_fork(void)
{
	list_platforms();
	in_child(child_and_grandchild);
	every_kind_of_call();
	in_child(child_and_grandchild);
}

static void *call_for_ever(void *unused)
{
	for (;;) every_kind_of_call();
	return unused;
}

static uintptr_t interrupted_at;

static void note_and_stop(int number, siginfo_t *info, void *context)
{
	(void)info;
	interrupted_at = ((ucontext_t *)context)->uc_mcontext.PROGRAM_COUNTER;
	stop_here(number);
}

static void prepare_to_stop_threads(void)
{
	sem_init(&stopped, false, 0);
	sem_init(&resumed, false, 0);
	CHECK_OK(sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note_and_stop, .sa_flags = SA_SIGINFO}, NULL));
}

// qemu leaves locks of its own held in a child that is forked while another thread opens a file, so under qemu that
// thread is stopped first. The stopped thread may hold libc's locks, for which fork would wait, so these tests use _Fork.
static uintptr_t stop_thread(pthread_t other)
{
	CHECK_OK(pthread_kill(other, SIGUSR1));
	CHECK_OK(sem_wait(&stopped));
	return interrupted_at;
}

static void resume_thread(void)
{
	CHECK_OK(sem_post(&resumed));
	CHECK_OK(sem_wait(&stopped));
}

// _Fork runs no handlers, so any lock that the other thread holds stays held.
static void calls_after_raw_fork(void)
{
	pthread_t thread;
	list_platforms();
	prepare_to_stop_threads();
	CHECK_OK(pthread_create(&thread, NULL, call_for_ever, NULL));
	for (int i = 0; i < 20; i++) {
		if (getenv("EMULATED")) stop_thread(thread);
		in_child_of(_Fork, every_kind_of_call);
		if (getenv("EMULATED")) resume_thread();
	}
	_exit(0);
}

static void calls_in_a_daemon(void)
{
	list_platforms();
	CHECK_OK(daemon(true, true));
	every_kind_of_call();
	puts("called");
}

static __attribute__((unused)) void list_without_hanging(void)
{
	const cl_int status = clGetPlatformIDs(0, NULL, &(cl_uint){0});
	CHECK(status == CL_SUCCESS || status == CL_PLATFORM_NOT_FOUND_KHR);
}

static pthread_barrier_t turn;

static void pause_at_stage(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, arguments[0])) return;
	in_driver = NULL;
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
}

// The argument is the stage at which another thread's first call waits meanwhile.
static void fork_at_a_stage_of_the_first_call(void)
{
	pthread_t thread;
	pthread_barrier_init(&turn, NULL, 2);
	in_driver = pause_at_stage;
	CHECK_OK(pthread_create(&thread, NULL, make_every_kind_of_call, NULL));
	pthread_barrier_wait(&turn);
	// Under any loader, dlopen cannot be resumed from inside a constructor on musl, or after _Fork.
	const bool is_in_dlopen = !strcmp(arguments[0], "load");
#ifdef __GLIBC__
	in_child_of(fork, child_and_grandchild);
#else
	in_child_of(fork, is_in_dlopen ? list_without_hanging : child_and_grandchild);
#endif
	if (!is_in_dlopen) in_child_of(_Fork, child_and_grandchild);
	pthread_barrier_wait(&turn);
	CHECK_OK(pthread_join(thread, NULL));
}

static bool has_finished;

static void *start_together(void *unused)
{
	pthread_barrier_wait(&turn);
	every_kind_of_call();
	__atomic_store_n(&has_finished, true, __ATOMIC_RELEASE);
	pthread_barrier_wait(&turn);
	return unused;
}

// This is for an emulator. The child must load the driver, which it cannot if _Fork has left it a lock
// of the C library's. So the other thread is stopped again and again, until it is in the loader's own code.
static void in_child_beside_a_first_call(pthread_t other, uintptr_t start_of_loader, uintptr_t end_of_loader)
{
	for (bool forked = false; !forked;) {
		const bool had_finished = __atomic_load_n(&has_finished, __ATOMIC_ACQUIRE);
		const uintptr_t stopped_at = stop_thread(other);
		forked = had_finished || stopped_at - start_of_loader < end_of_loader - start_of_loader;
		if (forked) in_child_of(_Fork, every_kind_of_call);
		resume_thread();
	}
}

// The driver is opened beforehand, since no child survives a fork while the C library maps and relocates one.
static void fork_during_the_first_call(void)
{
	pthread_t thread;
	Dl_info loader;
	// The entry points come after the library's Go.
#ifdef BUILT_IN
	void *entry_point = (void *)clFlush;
#else
	void *entry_point = dlsym(RTLD_NEXT, "clFlush");
#endif
	CHECK(dladdr(entry_point, &loader) && dlopen("libold.so", RTLD_NOW));
	prepare_to_stop_threads();
	pthread_barrier_init(&turn, NULL, 2);
	CHECK_OK(pthread_create(&thread, NULL, start_together, NULL));
	pthread_barrier_wait(&turn);
	for (int i = 0; i < 5; i++) {
		if (getenv("EMULATED")) in_child_beside_a_first_call(thread, (uintptr_t)loader.dli_fbase, (uintptr_t)entry_point);
		else in_child(every_kind_of_call);
	}
	pthread_barrier_wait(&turn);
	CHECK_OK(pthread_join(thread, NULL));
}

MAIN(SCENARIO(first_call_after_fork), SCENARIO(calls_after_fork), SCENARIO(calls_after_raw_fork), SCENARIO(calls_in_a_daemon),
     SCENARIO(fork_at_a_stage_of_the_first_call), SCENARIO(fork_during_the_first_call))
