#include "fake.h"

// What look-up of "counter" gives on counter.c.
typedef struct {
	int alive, copies;
	size_t largest_buffer;
	int calls_to_failure; // 0 for none
	cl_command_queue_properties queue_bits;
} counter;
