// Opens a plug-in, which lists platforms, while another thread is in a slow first call.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "check.h"

__attribute__((visibility("default"))) volatile int driver_is_starting;

static void *first_call(void *count)
{
	CHECK_OK(clGetPlatformIDs(0, NULL, count));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	cl_uint first = 0, second = 0;
	CHECK_EQUAL(argc, 2);
	CHECK_EQUAL(pthread_create(&thread, NULL, first_call, &first), 0);
	while (!driver_is_starting) usleep(1000);
	void *plugin = dlopen(argv[1], RTLD_NOW);
	CHECK(plugin);
	CHECK_OK(((cl_int(*)(cl_uint *))dlsym(plugin, "count_platforms"))(&second));
	pthread_join(thread, NULL);
	CHECK_EQUAL(second, first);
	return 0;
}
