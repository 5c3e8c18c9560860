// What ../freestanding_linux.go needs of the C library.
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

void *freestanding_map(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return pages == MAP_FAILED ? NULL : pages;
}

void freestanding_unmap(void *pages, size_t size)
{
	munmap(pages, size);
}

void freestanding_read_clock(clockid_t clock, int64_t *nanoseconds)
{
	struct timespec now = {0, 0};
	clock_gettime(clock, &now);
	*nanoseconds = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
