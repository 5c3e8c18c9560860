// Built as a library, this keeps the loading thread busy for longer than the loader would make a driver's own thread
// wait. With CALLER it is a plug-in that lists platforms.
#include <time.h>

#include "check.h"

#ifdef CALLER
__attribute__((visibility("default"))) cl_int count_platforms(cl_uint *count)
{
	const cl_int status = clGetPlatformIDs(0, NULL, count);
	__asm__ volatile(""); // Prevent a tail call, so that the loader sees this plug-in as its caller.
	return status;
}
#else
extern volatile int driver_is_starting;

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
	(void)name;
	if (driver_is_starting) return NULL;
	driver_is_starting = 1;
	for (const time_t began = time(NULL); time(NULL) - began < 3;) continue;
	return NULL;
}
#endif
