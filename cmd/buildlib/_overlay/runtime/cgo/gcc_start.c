// What the C that cgo generates expects of the runtime.
#include <stdbool.h>
#include <stddef.h>

#ifdef _WIN32

#include <windows.h>

static long this_thread(void) { return GetCurrentThreadId(); }
static bool is_in_this_process(long thread) { return thread != 0; }
static void sleep_briefly(void) { Sleep(1); }

#else

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static long this_thread(void) { return syscall(SYS_gettid); }
static bool is_in_this_process(long thread) { return thread != 0 && (syscall(SYS_tgkill, getpid(), thread, 0) == 0 || errno != ESRCH); }

// usleep is a cancellation point, and a call of the library must not be one.
static void sleep_briefly(void)
{
	int cancellation;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	usleep(100);
	pthread_setcancelstate(cancellation, NULL);
}

#endif

void crosscall2(void (*function)(void *), void *frame, int size, size_t context);
void freestanding_start(void *unused);

// state is 0 at first, then the ID of the thread that is initialising Go, and then STARTED.
enum { STARTED = -1 };
static long state;

// Waits for the thread that is initialising Go. A signal handler on that thread, or a child forked
// meanwhile, would wait for ever, so each runs the initialisation again itself.
static __attribute__((noinline, cold)) void start_or_wait(void)
{
	const long self = this_thread();
	for (long seen; (seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE)) != STARTED;) {
		if (seen != self && is_in_this_process(seen)) {
			sleep_briefly();
		} else if (__atomic_compare_exchange_n(&state, &seen, self, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			crosscall2(freestanding_start, NULL, 0, 0);
			__atomic_store_n(&state, STARTED, __ATOMIC_RELEASE);
		}
	}
}

// Another library's constructor, or a thread that it has started, may call before ours has finished.
size_t _cgo_wait_runtime_init_done(void)
{
	if (__builtin_expect(__atomic_load_n(&state, __ATOMIC_ACQUIRE) != STARTED, false)) start_or_wait();
	return 0;
}

__attribute__((constructor)) static void start(void)
{
	_cgo_wait_runtime_init_done();
}

void _cgo_release_context(size_t context)
{
	(void)context;
}

// cgo subtracts two results of this to learn how far the stack has moved. Here the stack never moves.
char *_cgo_topofstack(void)
{
	return NULL;
}
