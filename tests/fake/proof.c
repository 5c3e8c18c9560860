// Linked into every Linux test program: before main, and with no OpenCL call,
// it makes sure that the library under test is the one that was loaded.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#ifdef BUILT_IN

int clGetPlatformIDs(unsigned, void *, unsigned *);

__attribute__((constructor)) static void prove_library(void)
{
	Dl_info found = {.dli_fname = "no loader"}, program;
	dladdr((void *)clGetPlatformIDs, &found);
	dladdr((void *)prove_library, &program);
	if (found.dli_fbase == program.dli_fbase && !dlsym(RTLD_NEXT, "clGetPlatformIDs")) return;
	fprintf(stderr, "the loader in use is %s, and should be built in\n", found.dli_fname);
	_Exit(99);
}

#else

__attribute__((constructor)) static void prove_library(void)
{
	const char *wanted = getenv("CLMUX_TEST_LIBRARY");
	Dl_info found = {.dli_fname = "no loader"};
	struct stat a, b;
	// RTLD_DEFAULT could find the program's own PLT stub.
	dladdr(dlsym(RTLD_NEXT, "clGetPlatformIDs"), &found);
	if (wanted && !stat(wanted, &a) && !stat(found.dli_fname, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino) return;
	fprintf(stderr, "loaded %s, but CLMUX_TEST_LIBRARY is %s\n", found.dli_fname, wanted ? wanted : "not set");
	_Exit(99);
}

#endif
