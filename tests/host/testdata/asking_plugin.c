// A plug-in that counts the platforms: with IN_CONSTRUCTOR as it is opened, and else when it is asked to.
#include "check.h"

static cl_uint count;

#ifdef IN_CONSTRUCTOR
__attribute__((constructor))
#endif
static void ask(void)
{
	clGetPlatformIDs(0, NULL, &count);
	__asm__ volatile(""); // No tail call: the loader is to see who calls.
}

FAKE_EXPORT cl_uint count_platforms(void)
{
#ifndef IN_CONSTRUCTOR
	ask();
#endif
	return count;
}
