// Usage: storm THREADS CALLS FORKS
// The threads race for the first call, then make random checked calls while they are sent signals, and fork.
// With the variable NO_SIGNALS, none is sent.
#define _GNU_SOURCE
#include "calls.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS_BETWEEN_SLEEPS = 4096, CALLS_IN_CHILD = 1000, HANDLER_STACK = 16 << 10 };

static long calls_each, forks_each;
static pthread_barrier_t all_threads;
// Relaxed, so that they give ThreadSanitizer no order between threads that the loader does not.
static atomic_long calls, signals, forks;
static atomic_bool has_finished;
#define COUNT(counter, amount) atomic_fetch_add_explicit(&counter, amount, memory_order_relaxed)

static __thread bool is_host_thread;
static __thread fake_platform *drivers[ECHO_DRIVERS];

// It has no alternate stack, so it runs on whatever it interrupts.
static void on_signal(int number)
{
	volatile char deep[HANDLER_STACK];
	for (size_t i = 0; i < sizeof deep; i += 64) deep[i] = number;
	CHECK(is_host_thread);
	// Whatever call it has interrupted, it makes one of its own.
	if (drivers[ECHO_OLD]) translated_creation(drivers[ECHO_OLD], number);
	COUNT(signals, 1);
}

static const int sent[] = {SIGUSR1, SIGURG, SIGPROF, SIGPIPE, SIGCHLD, SIGALRM};
enum { KINDS = sizeof sent / sizeof *sent };

static void mask_signals(int how)
{
	sigset_t set;
	sigemptyset(&set);
	for (int i = 0; i < KINDS; i++) sigaddset(&set, sent[i]);
	CHECK_OK(pthread_sigmask(how, &set, NULL));
}

static void fork_and_call(void)
{
	const pid_t child = fork();
	CHECK(child >= 0);
	if (child == 0) {
		find_drivers(drivers);
		for (uint64_t i = 0, state = 0; i < CALLS_IN_CHILD; i++) random_call(drivers, &state);
		_exit(0);
	}
	int status;
	CHECK_EQUAL(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
	CHECK_EQUAL(status, 0);
	COUNT(forks, 1);
}

// What a driver may do within a translated call: block, and run a callback that makes another.
static void sleep_and_call(void)
{
	usleep(50);
	translated_creation(drivers[ECHO_NEW], 1);
}

static void make_calls(long count, long forks_wanted, uint64_t *state)
{
	const long calls_between_forks = forks_wanted ? count / forks_wanted : count + 1;
	for (long i = 1; i <= count; i++) {
		random_call(drivers, state);
		if (i % CALLS_BETWEEN_SLEEPS == 0) translated_task(drivers[i % ECHO_DRIVERS], i, sleep_and_call);
		if (i % calls_between_forks == 0) fork_and_call();
	}
	COUNT(calls, count);
}

static void report_together(const char *when)
{
	if (pthread_barrier_wait(&all_threads) == PTHREAD_BARRIER_SERIAL_THREAD) print_usage(when);
	pthread_barrier_wait(&all_threads);
}

static void *work(void *number)
{
	uint64_t state = (uintptr_t)number;
	is_host_thread = true;
	mask_signals(SIG_UNBLOCK);
	pthread_barrier_wait(&all_threads);
	find_drivers(drivers);
	make_calls(calls_each / 5, 0, &state);
	report_together("warm");
	make_calls(calls_each - calls_each / 5, forks_each, &state);
	report_together("end");
	atomic_store(&has_finished, true);
	return NULL;
}

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 4);
	const int count = atoi(argv[1]);
	calls_each = atol(argv[2]) / count, forks_each = atol(argv[3]) / count;
	for (int i = 0; i < KINDS; i++) CHECK_OK(sigaction(sent[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL));
	mask_signals(SIG_BLOCK);

	pthread_t threads[count];
	pthread_barrier_init(&all_threads, NULL, count);
	for (int i = 0; i < count; i++) threads[i] = start_thread(work, i);
	for (int round = 0; !getenv("NO_SIGNALS") && !atomic_load(&has_finished); round++) {
		for (int i = 0; i < count; i++) pthread_kill(threads[i], sent[round % KINDS]);
		kill(getpid(), sent[(round + 1) % KINDS]);
		usleep(1000);
	}
	for (int i = 0; i < count; i++) CHECK_OK(pthread_join(threads[i], NULL));
	printf("made %ld calls, %ld forks, %ld signals\n", calls, forks, signals);
	return 0;
}
