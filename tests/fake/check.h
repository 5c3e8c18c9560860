// Assertions for C test programs. A failure prints its line and exits with 1.
#ifndef FAKE_CHECK_H
#define FAKE_CHECK_H

#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(got, want) check_equal((long)(got), (long)(want), #got, __FILE__, __LINE__)
#define CHECK_OK(call) check_equal(call, CL_SUCCESS, #call, __FILE__, __LINE__)

static inline void check_equal(long got, long want, const char *text, const char *file, int line)
{
	if (got == want) return;
	fflush(stdout);
	fprintf(stderr, "%s:%d: %s is %ld, not %ld\n", file, line, text, got, want);
	fflush(stderr);
	_Exit(1);
}

// Asks the loader for its name, which also initialises it.
static inline void check_loader_is_clmux(void)
{
	typedef cl_int(CL_API_CALL * loader_info_fn)(cl_uint, size_t, void *, size_t *);
	enum { ICDL_NAME = 3 };
	char name[64] = "";
	loader_info_fn info = (loader_info_fn)clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
	CHECK(info);
	CHECK_OK(info(ICDL_NAME, sizeof name, name, NULL));
	CHECK(!strcmp(name, "clmux"));
}

#endif
