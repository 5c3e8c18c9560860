// Makes queues of counting.c until the loader has no memory for a record.
#include "nomemory.h"

int main(void)
{
	const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, 0, 0};
	open_device();
	char *first = CREATE(clCreateCommandQueueWithProperties, context, device, list);
	char *last = CREATE(clCreateCommandQueueWithProperties, context, device, list);
	const ptrdiff_t step = last - first;

	memory_is_short = true;
	cl_int status = CL_SUCCESS;
	for (void *queue; last - first < 10000 * step && (queue = clCreateCommandQueueWithProperties(context, device, list, &status));) last = queue;
	CHECK_EQUAL(status, CL_OUT_OF_HOST_MEMORY);

	// The queue that got no record was released, so the driver uses its address again.
	memory_is_short = false;
	CHECK_EQUAL(CREATE(clCreateCommandQueueWithProperties, context, device, list), last + step);
	return 0;
}
