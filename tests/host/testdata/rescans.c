// Hosts that find no platform, and ask again. The arguments are an .icd file, and the name that registers it.
#include "host.h"

#include "resident.h"

static void register_driver(void)
{
	CHECK_OK(rename(arguments[0], arguments[1]));
}

static void find_none(int times)
{
	while (times--) CHECK_EQUAL(clGetPlatformIDs(0, NULL, &(cl_uint){0}), CL_PLATFORM_NOT_FOUND_KHR);
}

static void asks_again(void)
{
	find_none(3);
	register_driver();
	every_kind_of_call();
}

static void asks_for_the_default_platform(void)
{
	find_none(1);
	register_driver();
	CHECK_OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 0, NULL, &(cl_uint){0}));
}

static void asks_in_a_loop(void)
{
	// glibc's malloc uses up its first 132 KiB before it merges what dlerror has freed.
	find_none(1500);
	const int descriptors = count_descriptors();
	const size_t mapped = address_space();
	const long resident = (resident_kib(), resident_kib());
	find_none(600);
	CHECK_EQUAL(address_space(), mapped);
	CHECK_EQUAL(resident_kib(), resident);
	CHECK_EQUAL(count_descriptors(), descriptors);
	register_driver();
	every_kind_of_call();
}

static void *ask_until_found(void *unused)
{
	while (clGetPlatformIDs(0, NULL, &(cl_uint){0}) != CL_SUCCESS) continue;
	every_kind_of_call();
	return unused;
}

// The main thread must find the driver, even if another thread's search began before it was registered.
static void threads_ask_meanwhile(void)
{
	pthread_t threads[3];
	for (int i = 0; i < 3; i++) CHECK_OK(pthread_create(&threads[i], NULL, ask_until_found, NULL));
	find_none(20);
	register_driver();
	every_kind_of_call();
	for (int i = 0; i < 3; i++) CHECK_OK(pthread_join(threads[i], NULL));
}

MAIN(SCENARIO(asks_again), SCENARIO(asks_for_the_default_platform), SCENARIO(asks_in_a_loop), SCENARIO(threads_ask_meanwhile))
