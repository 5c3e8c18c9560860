#ifndef FAKE_CALLER_H
#define FAKE_CALLER_H

#include "fake.h"

typedef struct {
	const char *name;
	int slot;
	// One letter for each parameter: P platform, h handle, l list of handles, c context properties, s string,
	// e errcode_ret, p any other pointer, n number of items, i 32-bit integer, w word, q 64-bit integer.
	const char *kinds;
	int subject; // the index of the parameter that selects the driver
	enum { SWEEP_STATUS, SWEEP_POINTER, SWEEP_NOTHING } returns;
	fake_fn exported; // NULL if the function is available only through extension lookup
	void (*call)(fake_fn function, const uint64_t *args, fake_call *result);
} sweep_function;

// Ends with a NULL name.
extern const sweep_function sweep_functions[];

#endif
