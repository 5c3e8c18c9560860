// Makes queues of counting.c until the loader has no memory for a record.
// These macros are undefined so that the headers do not rename mmap to mmap64.
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "device.h"

static bool memory_is_short;

FAKE_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
	return memory_is_short ? MAP_FAILED : ((__typeof__(mmap) *)dlsym(RTLD_NEXT, "mmap"))(address, size, protection, flags, file, offset);
}

#ifdef __GLIBC__
FAKE_EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
	return mmap(address, size, protection, flags, file, (off_t)offset);
}
#endif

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
