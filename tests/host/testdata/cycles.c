// Usage: cycles LIBRARY. Opens and closes it repeatedly; it does not link the loader.
#include "host.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 2);
	int descriptors = count_entries("/proc/self/fd");
	for (int i = 0; i < 20; i++) {
		void *library = dlopen(argv[1], RTLD_NOW);
		CHECK(library);
		// The first rounds make no call.
		if (i >= 5) {
			cl_uint count = 0;
			CHECK_OK(((clmux_clGetPlatformIDs_fn)dlsym(library, "clGetPlatformIDs"))(0, NULL, &count));
			CHECK_EQUAL(count, 1);
		}
		CHECK_OK(dlclose(library));
		usleep(500); // A thread left in unmapped code would crash now.
	}
	CHECK_EQUAL(count_entries("/proc/self/fd"), descriptors);
	return 0;
}
