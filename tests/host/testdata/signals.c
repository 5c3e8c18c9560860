// The library leaves the host's signals and floating-point state alone.
#include "host.h"

#include <fenv.h>
#include <sys/signalfd.h>

static bool can_be_waited_for(int number)
{
	const bool is_libc = number >= 32 && number < SIGRTMIN;
	// An emulator keeps the highest signals, and treats a fault signal sent by kill as its own crash.
	const bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
	const bool is_emulators = getenv("EMULATED") && (number > SIGRTMAX - 4 || is_fault);
	return number != SIGKILL && number != SIGSTOP && !is_libc && !is_emulators;
}

static sigset_t block_all(void)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	return all;
}

static void *call_often(void *unused)
{
	for (int i = 0; i < 100; i++) every_kind_of_call();
	return unused;
}

// The mask is set after the first call, so no thread of the loader's could have inherited it.
static void sigwait_gets_every_signal(void)
{
	on_threads(8, call_often);
	const sigset_t all = block_all();
	for (int number = 1; number < NSIG; number++) {
		if (!can_be_waited_for(number)) continue;
		kill(getpid(), number);
		usleep(200); // Time for a thread that does not block it to take it.
		CHECK_EQUAL(sigtimedwait(&all, NULL, &(struct timespec){10, 0}), number);
	}
}

static void do_nothing(void)
{
}

static void signalfd_gets_sigchld(void)
{
	every_kind_of_call();
	const sigset_t all = block_all();
	const int fd = signalfd(-1, &all, SFD_NONBLOCK);
	for (int i = 0; i < 10; i++) {
		struct signalfd_siginfo info;
		in_child(do_nothing);
		CHECK_EQUAL(read(fd, &info, sizeof info), sizeof info);
		CHECK_EQUAL(info.ssi_signo, SIGCHLD);
	}
}

// Unblocking one for an instant, on any thread, would deliver it.
static void pending_signals_survive_the_first_call(void)
{
	block_all();
	// SIGCONT and the stop signals discard each other.
	for (int number = 1; number < NSIG; number++) {
		if (can_be_waited_for(number) && number != SIGCONT) kill(getpid(), number);
	}
	every_kind_of_call();
	on_threads(8, call_often);
	sigset_t pending;
	sigpending(&pending);
	for (int number = 1; number < NSIG; number++) {
		if (can_be_waited_for(number) && number != SIGCONT) CHECK_EQUAL(sigismember(&pending, number) * number, number);
	}
}

static int handled;
static pthread_t target_thread;

static void deep_stack_handler(int number)
{
	volatile char room[100 << 10];
	for (size_t i = 0; i < sizeof room; i += 8) room[i] = (char)number;
	__atomic_fetch_add(&handled, 1, __ATOMIC_RELAXED);
}

static void *send_signals(void *unused)
{
	while (__atomic_load_n(&handled, __ATOMIC_RELAXED) < 300) {
		pthread_kill(target_thread, SIGUSR1);
		usleep(50);
	}
	return unused;
}

// Without SA_ONSTACK a handler runs on the stack that it interrupts.
static void handlers_have_room_inside_a_call(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = deep_stack_handler}, NULL);
	pthread_t thread;
	target_thread = pthread_self();
	pthread_create(&thread, NULL, send_signals, NULL);
	const cl_device_id device = first_device();
	while (__atomic_load_n(&handled, __ATOMIC_RELAXED) < 300) CHECK_OK(clRetainDevice(device));
	pthread_join(thread, NULL);
	on_threads(8, call_often);
}

// libc signals every thread, and waits for each.
static void setuid_reaches_every_thread(void)
{
	on_threads(4, call_often);
	CHECK_OK(setuid(getuid()));
}

static void float_traps_stay_on(void)
{
#ifdef __GLIBC__
	feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
	const int before = fegetexcept();
	every_kind_of_call();
	on_threads(16, call_often);
	CHECK_EQUAL(fegetexcept(), before);
#else
	not_possible_here("musl cannot turn traps on");
#endif
}

static void *check_rounding_and_precision(void *unused)
{
	volatile long double one = 1, three = 3;
	fesetround(FE_UPWARD);
	volatile long double third = one / three;
	every_kind_of_call();
	CHECK_EQUAL(fegetround(), FE_UPWARD);
	CHECK(one / three == third);
	return unused;
}

static void float_mode_stays_on_every_thread(void)
{
	on_threads(4, check_rounding_and_precision);
	check_rounding_and_precision(NULL);
}

static void crash(void)
{
	every_kind_of_call();
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	volatile int *volatile nowhere = NULL;
	*nowhere = 1;
}

static void broken_pipe(void)
{
	int ends[2];
	signal(SIGPIPE, SIG_DFL);
	every_kind_of_call();
	CHECK_OK(pipe(ends));
	close(ends[0]);
	CHECK(write(ends[1], "x", 1) < 0);
}

MAIN(SCENARIO(sigwait_gets_every_signal), SCENARIO(signalfd_gets_sigchld), SCENARIO(pending_signals_survive_the_first_call),
     SCENARIO(handlers_have_room_inside_a_call), SCENARIO(setuid_reaches_every_thread), SCENARIO(float_traps_stay_on),
     SCENARIO(float_mode_stays_on_every_thread), SCENARIO(crash), SCENARIO(broken_pipe))
