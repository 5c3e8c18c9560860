// Makes the calls that the loader answers itself, and one more as late as a process can.
#define _GNU_SOURCE
#include "check.h"

#include <unistd.h>

static cl_platform_id platform;

// exit flushes streams after every atexit handler and destructor has run.
static ssize_t last_call(void *cookie, const char *text, size_t size)
{
	(void)cookie;
	cl_uint count = 0;
	if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS || count != 1) _exit(1);
	if (clReleaseMemObject((cl_mem)((fake_platform *)platform)->objects) != CL_SUCCESS) _exit(1);
	return write(STDOUT_FILENO, text, size);
}

int main(void)
{
	check_loader_is_clmux();
	CHECK_OK(clUnloadCompiler());
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	FILE *flushed_at_exit = fopencookie(NULL, "w", (cookie_io_functions_t){.write = last_call});
	CHECK(flushed_at_exit);
	fputs("the last call worked\n", flushed_at_exit);
	puts("main ends");
	fflush(stdout);
	return 0;
}
