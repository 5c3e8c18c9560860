// With echo.c, the fake driver answers each call with a digest of its own number and the
// arguments, so a caller can check any result with no state shared between threads.
#ifndef ECHO_H
#define ECHO_H

#include "fake.h"

#include <stdbool.h>

// The drivers, by their number. Each lacks something that the loader translates.
enum {
	ECHO_OLD,     // OpenCL 1.1
	ECHO_NEW,     // OpenCL 3.0 without the deprecated functions
	ECHO_ICD2,    // the same, through cl_khr_icd 2.0
	ECHO_DRIVERS,
};

// A platform's name is its number.
static inline int echo_number(const fake_platform *platform) { return platform->name[0] - '0'; }

static inline void *echo_object(fake_platform *platform, uint32_t number) { return &platform->objects[number % CLMUX_MAX_PARAMS]; }

// The kernel argument of the echo drivers' clEnqueueNDRangeKernel, which calls run, if set, before it returns.
typedef struct {
	void (*run)(void);
	uint32_t number;
	bool succeeds; // return CL_SUCCESS and not a digest, which the loader treats as a failure
} echo_kernel;

// A positive number, so no error code equals it.
static inline cl_int echo_digest(int driver, int slot, uint64_t first, uint64_t second)
{
	const uint64_t mixer = 0x9E3779B97F4A7C15u;
	return (cl_int)((((driver * 256u + slot) * mixer + first) * mixer + second) * mixer >> 34) + 1;
}

#endif
