// device.h, with an mmap that fails while memory_is_short is set. Include this first.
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
