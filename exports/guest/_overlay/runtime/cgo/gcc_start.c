// What the C that cgo generates expects of the runtime.
#include <stdbool.h>
#include <stddef.h>

#ifdef _WIN32
#include <windows.h>
#define getpid GetCurrentProcessId
#define nap() Sleep(1)
#else
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#define nap() usleep(100)
#endif

void crosscall2(void (*function)(void *), void *frame, int size, size_t context);
void guest_start(void *unused);

// While Go starts, state holds the process ID, so that a child forked meanwhile starts it again.
enum { STARTED = -1 };
static long state;

static void start_or_wait(void)
{
	const long process = getpid();
	for (long seen; (seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE)) != STARTED;) {
		if (seen != process && __atomic_compare_exchange_n(&state, &seen, process, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			crosscall2(guest_start, NULL, 0, 0);
			__atomic_store_n(&state, STARTED, __ATOMIC_RELEASE);
		} else {
			nap();
		}
	}
}

static __attribute__((noinline, cold)) void start_uninterrupted(void)
{
#ifdef _WIN32
	start_or_wait();
#else
	// A signal handler that called would wait for its own thread.
	sigset_t all, hosts;
	int cancellation;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &hosts);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	start_or_wait();
	pthread_setcancelstate(cancellation, NULL);
	pthread_sigmask(SIG_SETMASK, &hosts, NULL);
#endif
}

// Another library's constructor, or a thread that it has started, may call before ours has finished.
size_t _cgo_wait_runtime_init_done(void)
{
	if (__builtin_expect(__atomic_load_n(&state, __ATOMIC_ACQUIRE) != STARTED, false)) start_uninterrupted();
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

// cgo compares two of these to learn how far the stack has moved. It never does.
char *_cgo_topofstack(void)
{
	return NULL;
}
