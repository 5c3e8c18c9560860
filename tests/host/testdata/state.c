// The process's state is the same after calls as before.
#include "host.h"

#include <dlfcn.h>
#include <sys/auxv.h>

typedef struct {
	struct {
		void *handler;
		int flags;
		bool masked[NSIG];
	} actions[NSIG];
	bool blocked[NSIG];
	stack_t stack;
	struct rlimit limits[RLIM_NLIMITS];
	int descriptors, variables, cancellation;
	unsigned char random[16];
} state;

extern char **environ;

static void capture(state *s, bool with_descriptors)
{
	memset(s, 0, sizeof *s);
	sigset_t mask;
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action = {0};
		sigaction(number, NULL, &action);
		s->actions[number].handler = (void *)action.sa_handler;
		s->actions[number].flags = action.sa_flags;
		for (int other = 1; other < NSIG; other++) s->actions[number].masked[other] = sigismember(&action.sa_mask, other) == 1;
		s->blocked[number] = sigismember(&mask, number) == 1;
	}
	sigaltstack(NULL, &s->stack);
	for (int i = 0; i < RLIM_NLIMITS; i++) getrlimit(i, &s->limits[i]);
	if (with_descriptors) s->descriptors = count_descriptors();
	while (environ[s->variables]) s->variables++;
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &s->cancellation);
	memcpy(s->random, (void *)getauxval(AT_RANDOM), sizeof s->random);
}

#define CHECK_SAME(field) CHECK(!memcmp(&before.field, &after.field, sizeof before.field))

static void check_unchanged_by(void (*calls)(void), bool with_descriptors)
{
	state before, after;
	capture(&before, with_descriptors);
	calls();
	capture(&after, with_descriptors);
	CHECK_SAME(actions);
	CHECK_SAME(blocked);
	CHECK_SAME(stack);
	CHECK_SAME(limits);
	CHECK_SAME(descriptors);
	CHECK_SAME(variables);
	CHECK_SAME(cancellation);
	CHECK_SAME(random);
}

static void never_called(void)
{
	// An emulator has threads of its own.
	if (!getenv("EMULATED")) CHECK_EQUAL(count_entries("/proc/self/task"), 1);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action = {0};
		sigaction(number, NULL, &action);
		CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
	}
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);
	CHECK_EQUAL(files.rlim_cur, 200);
}

static void plain_host(void)
{
	check_unchanged_by(every_kind_of_call, true);
}

static void handler(int number)
{
	(void)number;
}

static void block_some_and_set_a_stack(void)
{
	sigset_t some;
	sigemptyset(&some);
	for (const int *n = (int[]){SIGCHLD, SIGPROF, SIGURG, SIGBUS, SIGTRAP, SIGINT, SIGRTMIN, 0}; *n; n++) sigaddset(&some, *n);
	pthread_sigmask(SIG_BLOCK, &some, NULL);
	CHECK_OK(sigaltstack(&(stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16}, NULL));
}

static void host_with_handlers(void)
{
	for (int number = 1; number < NSIG; number++) sigaction(number, &(struct sigaction){.sa_handler = number % 3 ? handler : SIG_IGN}, NULL);
	block_some_and_set_a_stack();
	check_unchanged_by(every_kind_of_call, true);
}

static void *check_own_thread(void *unused)
{
	static int turn;
	if (__atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED) % 2) block_some_and_set_a_stack();
	state before, after;
	capture(&before, false);
	for (int i = 0; i < 10; i++) every_kind_of_call();
	capture(&after, false);
	CHECK_SAME(blocked);
	CHECK_SAME(stack);
	CHECK_SAME(cancellation);
	return unused;
}

static void many_threads(void)
{
	on_threads(16, check_own_thread);
}

static void every_caller(void)
{
	check_unchanged_by(many_threads, true);
}

// The start-up of Go's package os would poll these, and keep two descriptors for it.
static void non_blocking_stdio(void)
{
	int ends[2];
	CHECK_OK(pipe2(ends, O_NONBLOCK));
	dup2(ends[0], STDIN_FILENO);
	dup2(ends[1], STDOUT_FILENO);
	plain_host();
}

static void closed_stdio(void)
{
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	plain_host();
}

static void keeps_errno(void)
{
	cl_uint count;
	errno = EDOM;
	CHECK_OK(clGetPlatformIDs(0, NULL, &count));
	every_kind_of_call();
	CHECK_EQUAL(errno, EDOM);
}

static void leaves_no_dlerror(void)
{
	every_kind_of_call();
	CHECK(!dlerror());
}

static int threads_before;

static void check_thread_count(const char *stage, const uint64_t *args)
{
	(void)stage, (void)args;
	CHECK_EQUAL(count_entries("/proc/self/task"), threads_before);
}

static void no_thread_and_no_key(void)
{
	threads_before = count_entries("/proc/self/task");
	in_driver = check_thread_count;
	every_kind_of_call();
	check_thread_count(NULL, NULL);
	pthread_key_t key;
	CHECK_OK(pthread_key_create(&key, NULL));
	CHECK_EQUAL(key, 0);
}

#if defined(__x86_64__) || defined(__i386__)
// The start of libc's thread control block, including the word that GCC reserves for split stacks.
static uintptr_t thread_block[16];

static void check_thread_block(const char *stage, const uint64_t *args)
{
	(void)stage, (void)args;
	CHECK(!memcmp(thread_block, __builtin_thread_pointer(), sizeof thread_block));
}
#endif

static void thread_block_is_the_hosts(void)
{
#if defined(__x86_64__) || defined(__i386__)
	first_device(); // libc itself writes there as it opens a library.
	memcpy(thread_block, __builtin_thread_pointer(), sizeof thread_block);
	in_driver = check_thread_block;
	every_kind_of_call();
	check_thread_block(NULL, NULL);
#else
	not_possible_here("only x86 code looks for Go's state through the thread pointer");
#endif
}

MAIN(SCENARIO(never_called), SCENARIO(plain_host), SCENARIO(host_with_handlers), SCENARIO(every_caller),
     SCENARIO(non_blocking_stdio), SCENARIO(closed_stdio), SCENARIO(keeps_errno), SCENARIO(leaves_no_dlerror),
     SCENARIO(no_thread_and_no_key), SCENARIO(thread_block_is_the_hosts))
