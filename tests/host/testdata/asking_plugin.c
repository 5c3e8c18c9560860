// A plug-in that counts the platforms: in its constructor if IN_CONSTRUCTOR is defined, and otherwise in count_platforms.
#include "check.h"

static cl_uint count;

#ifdef IN_CONSTRUCTOR
__attribute__((constructor))
#endif
static void ask(void)
{
	clGetPlatformIDs(0, NULL, &count);
	__asm__ volatile(""); // Prevents a tail call, so that the loader sees a return address in this library.
}

FAKE_EXPORT cl_uint count_platforms(void)
{
#ifndef IN_CONSTRUCTOR
	ask();
#endif
	return count;
}
