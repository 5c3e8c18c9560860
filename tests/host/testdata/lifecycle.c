// Calls while threads start or are cancelled, and while the process exits.
#include "host.h"

static pthread_barrier_t start_barrier;

static void *race(void *unused)
{
	pthread_barrier_wait(&start_barrier);
	every_kind_of_call();
	return unused;
}

static void first_call_from_many_threads(void)
{
	pthread_barrier_init(&start_barrier, NULL, 64);
	on_threads(64, race);
}

static void *call_while_cancelled(void *finished)
{
	pthread_cancel(pthread_self());
	every_kind_of_call();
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
	every_kind_of_call();
}

static bool is_blocked;

static void block_at_stage(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, arguments[0])) return;
	in_driver = NULL;
	__atomic_store_n(&is_blocked, true, __ATOMIC_RELEASE);
	for (;;) pause();
}

static void set_flag(void *flag)
{
	*(bool *)flag = true;
}

static void *call_with_cleanup(void *cleaned_up)
{
	pthread_cleanup_push(set_flag, cleaned_up);
	every_kind_of_call();
	pthread_cleanup_pop(false);
	return NULL;
}

// The argument is the stage at which the driver waits for ever.
static void cancelled_in_the_driver(void)
{
	pthread_t thread;
	bool cleaned_up = false;
	void *result;
	in_driver = block_at_stage;
	CHECK_OK(pthread_create(&thread, NULL, call_with_cleanup, &cleaned_up));
	while (!__atomic_load_n(&is_blocked, __ATOMIC_ACQUIRE)) usleep(100);
	CHECK_OK(pthread_cancel(thread));
	CHECK_OK(pthread_join(thread, &result));
	CHECK(cleaned_up && result == PTHREAD_CANCELED);
	every_kind_of_call();
}

static bool call_when_exiting;

static void exit_handler(void)
{
	every_kind_of_call();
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
	every_kind_of_call();
}

static void *outlive_main(void *unused)
{
	usleep(50000);
	every_kind_of_call();
	puts("outlived");
	return unused;
}

static void main_thread_leaves_first(void)
{
	pthread_t thread;
	every_kind_of_call();
	CHECK_OK(pthread_create(&thread, NULL, outlive_main, NULL));
	pthread_exit(NULL);
}

MAIN(SCENARIO(main_thread_leaves_first), SCENARIO(first_call_from_many_threads), SCENARIO(first_call_from_a_cancelled_thread),
     SCENARIO(cancelled_in_the_driver), SCENARIO(first_call_at_exit), SCENARIO(calls_at_exit))
