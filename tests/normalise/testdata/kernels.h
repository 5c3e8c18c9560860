// What kernels.c shares with the programs that run on it.
#include "fake.h"

typedef struct counted {
	fake_object self;
	unsigned references;
	// Of a kernel: its program, and its argument 0.
	struct counted *program, *buffer;
} counted;

typedef struct {
	unsigned alive;
	// clSetKernelArg calls before_set if there is one, and then returns failure unless that is 0.
	void (*before_set)(void);
	cl_int failure;
} kernels_state;
