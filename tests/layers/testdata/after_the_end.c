// Uses the handles of made_up.c, and one of the driver's, after the layers have ended.
// With an argument, the driver has no cl_khr_icd.
#define _GNU_SOURCE
#include "check.h"

#include <stdbool.h>
#include <unistd.h>

enum { KINDS = 9, WITH_A_TABLE = 8 };

static cl_platform_id platform;
static cl_mem made_up[KINDS];
static bool is_standalone;

// exit flushes streams after every atexit handler and destructor has run.
static ssize_t last_calls(void *cookie, const char *text, size_t size)
{
	(void)cookie;
	for (int kind = 0; kind < KINDS; kind++) {
		cl_int status = CL_SUCCESS;
		CHECK_EQUAL(clReleaseMemObject(made_up[kind]), CL_INVALID_OPERATION);
		CHECK_EQUAL(clRetainMemObject(made_up[kind]), CL_INVALID_OPERATION);
		if (kind == WITH_A_TABLE) continue; // Its other functions are the driver's.
		CHECK_EQUAL(clWaitForEvents(1, (cl_event *)&made_up[kind]), CL_INVALID_OPERATION);
		CHECK_EQUAL(clGetDeviceInfo((cl_device_id)made_up[kind], CL_DEVICE_NAME, 0, NULL, NULL), CL_INVALID_OPERATION);
		CHECK(!clCreateUserEvent((cl_context)made_up[kind], &status) && status == CL_INVALID_OPERATION);
	}
	CHECK_EQUAL(clReleaseMemObject(NULL), CL_INVALID_MEM_OBJECT);
	CHECK_EQUAL(clUnloadPlatformCompiler(platform), is_standalone ? CL_INVALID_OPERATION : CL_SUCCESS);
	return write(STDOUT_FILENO, text, size);
}

int main(int argc, char **argv)
{
	(void)argv;
	is_standalone = argc > 1;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	for (int kind = 0; kind < KINDS; kind++) {
		CHECK(made_up[kind] = clCreateBuffer((cl_context)platform, 0, kind, is_standalone ? NULL : platform, NULL));
		CHECK_OK(clReleaseMemObject(made_up[kind]));
	}
	if (!is_standalone) CHECK_OK(clRetainMemObject(made_up[WITH_A_TABLE]));
	FILE *flushed_at_exit = fopencookie(NULL, "w", (cookie_io_functions_t){.write = last_calls});
	CHECK(flushed_at_exit);
	fputs("the last calls were made\n", flushed_at_exit);
	return 0;
}
