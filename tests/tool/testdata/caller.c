// Prints the number of platforms, through the loader that it links or, with
// -DOPEN=NAME, opens. With -DLIBRARY it has no main, and with -DMAIN nothing else.
#include <stdio.h>

#ifndef CALL
#define CALL
#endif

int count_platforms(void);

#ifndef MAIN
#ifdef OPEN
#include <dlfcn.h>
#define clGetPlatformIDs ((int (*)(unsigned, void *, unsigned *))dlsym(dlopen(OPEN, RTLD_NOW), "clGetPlatformIDs"))
#else
int CALL clGetPlatformIDs(unsigned room, void *platforms, unsigned *count);
#endif
int clCloneKernel(void);

int count_platforms(void)
{
	unsigned count = 0;
	clGetPlatformIDs(0, NULL, &count);
#ifdef NEWER
	clCloneKernel();
#endif
	return printf("%u platforms\n", count) < 0;
}
#endif

#ifndef LIBRARY
int main(void) { return count_platforms(); }
#endif
