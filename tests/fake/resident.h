// The memory that the program has in use.
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

// Of the program's own writable mappings. statm would also count code as it is paged in, and an emulator's memory.
static long resident_kib(void)
{
	long kib = 0;
	char rights[5];
	FILE *maps = fopen("/proc/self/maps", "r");
	for (size_t page, end; fscanf(maps, "%zx-%zx %4s%*[^\n]", &page, &end, rights) == 3;) {
		for (unsigned char state; rights[1] == 'w' && page < end; page += getpagesize()) {
			CHECK_OK(mincore((void *)page, 1, &state));
			kib += (state & 1) * getpagesize() / 1024;
		}
	}
	fclose(maps);
	CHECK(kib > 0);
	return kib;
}
