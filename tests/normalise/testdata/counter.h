#include "fake.h"

// What counter.c returns for an extension lookup of "counter".
typedef struct {
	int alive, copies;
	size_t largest_buffer;
	int calls_to_failure; // 0 for none
	cl_command_queue_properties queue_bits;
} counter;
