// What other threads get while one makes the first call, and what that call reads.
#undef _TIME_BITS // Keep the headers from renaming clock_gettime.
#undef _FILE_OFFSET_BITS
#include "host.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>

static sem_t in_the_driver;

// This is longer than the loader waits for a thread that may be waiting in turn.
static void idle_in_the_driver(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, "clIcdGetPlatformIDsKHR")) return;
	in_driver = NULL;
	sem_post(&in_the_driver);
	usleep(2500000);
}

static void *list_platforms(void *count)
{
	CHECK_OK(clGetPlatformIDs(0, NULL, count));
	return NULL;
}

// The argument is a build of asking_plugin.c. Prints the number of platforms that it gets.
static void a_plugin_asks_meanwhile(void)
{
	pthread_t thread;
	sem_init(&in_the_driver, false, 0);
	in_driver = idle_in_the_driver;
	CHECK_OK(pthread_create(&thread, NULL, list_platforms, &(cl_uint){0}));
	CHECK_OK(sem_wait(&in_the_driver));
	void *plugin = dlopen(arguments[0], RTLD_NOW);
	CHECK(plugin);
	printf("platforms %u\n", ((cl_uint(*)(void))dlsym(plugin, "count_platforms"))());
	CHECK_OK(pthread_join(thread, NULL));
}

static int constructors;

// Each constructor holds the dynamic linker's lock for longer than the second after which the loader
// considers a thread stalled. The last constructor is the second driver's.
static void idle_in_constructors(const char *stage, const uint64_t *args)
{
	(void)args;
	static bool has_listed;
	if (!strcmp(stage, "load") && has_listed) __atomic_fetch_add(&constructors, 1, __ATOMIC_RELEASE), usleep(1300000);
	if (strcmp(stage, "clIcdGetPlatformIDsKHR") || has_listed) return;
	has_listed = true;
	sem_post(&in_the_driver);
	while (!__atomic_load_n(&constructors, __ATOMIC_ACQUIRE)) usleep(1000);
}

static void *open_two_libraries(void *unused)
{
	for (int i = 0; i < 2; i++) CHECK(dlopen(arguments[i], RTLD_NOW));
	return unused;
}

// The arguments are two fakes that are not registered. The loading thread waits for their constructors.
// The main thread does not hold the dynamic linker's lock, so it must wait for both platforms.
static void another_thread_holds_the_linkers_lock(void)
{
	pthread_t loading, opening;
	cl_uint count = 0;
	sem_init(&in_the_driver, false, 0);
	in_driver = idle_in_constructors;
	CHECK_OK(pthread_create(&loading, NULL, list_platforms, &(cl_uint){0}));
	CHECK_OK(sem_wait(&in_the_driver));
	CHECK_OK(pthread_create(&opening, NULL, open_two_libraries, NULL));
	list_platforms(&count);
	CHECK_EQUAL(count, 2);
	CHECK_OK(pthread_join(loading, NULL) || pthread_join(opening, NULL));
}

static int clock_readings;
static pthread_t early_thread;
static bool has_started_early, has_returned_early;

static void *call_early(void *unused)
{
	every_kind_of_call();
	__atomic_store_n(&has_returned_early, true, __ATOMIC_RELEASE);
	return unused;
}

static void call_early_in_handler(int number)
{
	(void)number;
	has_started_early = !arguments;
	call_early(NULL);
}

// Go's package time reads the clock as the library initialises, which is before main.
FAKE_EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	const bool is_first = __atomic_fetch_add(&clock_readings, 1, __ATOMIC_RELAXED) == 0;
	if (is_first && getenv("SIGNAL_EARLY")) {
		signal(SIGUSR1, call_early_in_handler);
		raise(SIGUSR1);
	}
	if (is_first && getenv("CALL_EARLY")) {
		has_started_early = !arguments && !pthread_create(&early_thread, NULL, call_early, NULL);
		if (!getenv("EMULATED")) in_child(every_kind_of_call);
		usleep(200000);
		CHECK(!__atomic_load_n(&has_returned_early, __ATOMIC_ACQUIRE));
	}
	return syscall(SYS_clock_gettime, clock, now);
}

static void a_thread_calls_while_the_library_initialises(void)
{
	CHECK(has_started_early);
	CHECK_OK(pthread_join(early_thread, NULL));
}

// The interrupted initialisation resumes after the handler, and must not undo what the handler's call set up.
static void a_handler_calls_while_the_library_initialises(void)
{
	CHECK(has_started_early && has_returned_early);
	every_kind_of_call();
}

// Prints how often the first call and some later ones read a clock.
static void clocks(void)
{
	const int before = clock_readings;
	every_kind_of_call();
	printf("readings %d\n", clock_readings - before);
}

MAIN(SCENARIO(a_plugin_asks_meanwhile), SCENARIO(another_thread_holds_the_linkers_lock),
     SCENARIO(a_thread_calls_while_the_library_initialises), SCENARIO(a_handler_calls_while_the_library_initialises), SCENARIO(clocks))
