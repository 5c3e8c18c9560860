// Control leaves the driver through the loader: by an exception if this is
// compiled as C++, and else by longjmp. It is for Linux and Windows. The
// argument is the stage that is left.
#include "scenario.h"

#include <setjmp.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#endif

static int escapes_wanted;

#ifdef __cplusplus
#define ESCAPE() throw 42
#define ESCAPES(run) ({ bool caught = false; try { run(); } catch (int) { caught = true; } caught; })
#else
static jmp_buf outside;
#define ESCAPE() longjmp(outside, 1)
#define ESCAPES(run) ({ volatile bool jumped = true; if (!setjmp(outside)) run(), jumped = false; jumped; })
#endif

static void escape_at_stage(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, arguments[0]) || escapes_wanted == 0) return;
	escapes_wanted--;
	ESCAPE();
}

static __attribute__((noinline)) bool escapes(void (*run)(void))
{
	return ESCAPES(run);
}

// The numbers live in callee-saved registers, which Go does not preserve, so the unwinder must restore them.
static void escape_once(void (*run)(void))
{
	static volatile unsigned numbers[] = {11, 22, 33, 44, 55, 66};
	static volatile double fractions[] = {0.5, 0.25};
	const unsigned a = numbers[0], b = numbers[1], c = numbers[2], d = numbers[3], e = numbers[4], f = numbers[5];
	const double half = fractions[0], quarter = fractions[1];
	in_driver = escape_at_stage;
	escapes_wanted = 1;
	CHECK(escapes(run));
	CHECK(a == 11 && b == 22 && c == 33 && d == 44 && e == 55 && f == 66 && half == 0.5 && quarter == 0.25);
}

// The array is never written, so whatever an earlier call left in that part of the stack is still there.
static __attribute__((noinline)) void call_from_far_down(void)
{
	char room[32 << 10];
	every_kind_of_call();
	__asm__ volatile("" : : "r"(room));
}

static void then_from_the_same_depth(void)
{
	escape_once(every_kind_of_call);
	every_kind_of_call();
}

static void then_from_higher_up(void)
{
	escape_once(call_from_far_down);
	every_kind_of_call();
}

#ifdef _WIN32
static DWORD WINAPI call_on_thread(void *unused)
#else
static void *call_on_thread(void *unused)
#endif
{
	(void)unused;
	every_kind_of_call();
	return 0;
}

static void then_from_another_thread(void)
{
	escape_once(every_kind_of_call);
#ifdef _WIN32
	WaitForSingleObject(CreateThread(NULL, 0, call_on_thread, NULL, 0, NULL), INFINITE);
#else
	pthread_t thread;
	CHECK_OK(pthread_create(&thread, NULL, call_on_thread, NULL));
	CHECK_OK(pthread_join(thread, NULL));
#endif
}

static void then_from_further_down(void)
{
	escape_once(every_kind_of_call);
	call_from_far_down();
}

// Only the first driver has the hook. The second must not stay hidden behind it.
static void every_time(void)
{
	escape_once(every_kind_of_call);
	escape_once(every_kind_of_call);
	escapes_wanted = 1;
	CHECK(!escapes(every_kind_of_call));
	cl_uint count;
	CHECK_OK(clGetPlatformIDs(0, NULL, &count));
	CHECK_EQUAL(count, 1);
}

// For a target that does not notice the escape, so that the thread keeps the init lock. Its next call must not hang.
static void then_without_platforms(void)
{
	escape_once(every_kind_of_call);
	cl_uint count;
	CHECK_EQUAL(clGetPlatformIDs(0, NULL, &count), CL_PLATFORM_NOT_FOUND_KHR);
}

#ifndef _WIN32
static void *escape_on_thread(void *unused)
{
	escape_once(every_kind_of_call);
	return unused;
}
#endif

static void then_after_the_thread_exits(void)
{
#ifndef _WIN32
	pthread_t thread;
	CHECK_OK(pthread_create(&thread, NULL, escape_on_thread, NULL));
	CHECK_OK(pthread_join(thread, NULL));
	every_kind_of_call();
#endif
}

// Opens a driver without the loader. The second argument is its path.
static void open_driver(void)
{
#ifndef _WIN32
	void *(*volatile open_library)(const char *, int) = dlopen; // C++ assumes that a direct call of dlopen never throws.
	open_library(arguments[1], RTLD_NOW);
#endif
}

static void out_of_dlopen(void)
{
	escape_once(open_driver);
}

MAIN(SCENARIO(then_from_the_same_depth), SCENARIO(then_from_higher_up), SCENARIO(then_from_further_down), SCENARIO(then_from_another_thread),
     SCENARIO(then_without_platforms), SCENARIO(then_after_the_thread_exits), SCENARIO(every_time), SCENARIO(out_of_dlopen))
