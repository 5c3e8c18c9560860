#ifndef FAKE_CALLER_H
#define FAKE_CALLER_H

#include "fake.h"

typedef struct {
	const char *name;
	int slot;
	// A letter for each parameter: Platform, handle, list of handles, context
	// properties, string, errcode_ret, other pointer, number of items, 32-bit
	// int, word, 64-bit quad.
	const char *kinds;
	int subject; // the parameter that decides the driver
	enum { SWEEP_STATUS, SWEEP_POINTER, SWEEP_NOTHING } returns;
	fake_fn exported; // NULL if only look-up gives the function
	void (*call)(fake_fn function, const uint64_t *args, fake_call *result);
} sweep_function;

// Ends with a NULL name.
extern const sweep_function sweep_functions[];

#endif
