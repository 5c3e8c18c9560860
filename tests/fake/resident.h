// Measures the program's resident memory.
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

// Returns the resident size of the writable mappings. /proc/self/statm would also count code as it is paged in, and
// an emulator's memory.
static long resident_kib(void)
{
	long kib = 0;
	char permissions[5];
	FILE *maps = fopen("/proc/self/maps", "r");
	for (size_t page, end; fscanf(maps, "%zx-%zx %4s%*[^\n]", &page, &end, permissions) == 3;) {
		for (unsigned char state; permissions[1] == 'w' && page < end; page += getpagesize()) {
			CHECK_OK(mincore((void *)page, 1, &state));
			kib += (state & 1) * getpagesize() / 1024;
		}
	}
	fclose(maps);
	CHECK(kib > 0);
	return kib;
}
