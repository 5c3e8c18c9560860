// With an argument, lists the platforms and prints how long that took. Then
// prints the process's memory in KiB.
#include <time.h>

#include "check.h"

int main(int argc, char **argv)
{
	if (argc > 1) {
		struct timespec began, ended;
		cl_uint count = 0;
		clock_gettime(CLOCK_MONOTONIC, &began);
		CHECK_OK(clGetPlatformIDs(0, NULL, &count));
		clock_gettime(CLOCK_MONOTONIC, &ended);
		CHECK_EQUAL(count, atoi(argv[1]));
		printf("ms %f\n", (ended.tv_sec - began.tv_sec) * 1e3 + (ended.tv_nsec - began.tv_nsec) / 1e6);
	}
	FILE *memory = fopen("/proc/self/smaps_rollup", "r");
	char line[256], name[64];
	long size;
	while (fgets(line, sizeof line, memory)) {
		if (sscanf(line, "%63[A-Za-z_]: %ld", name, &size) == 2) printf("%s %ld\n", name, size);
	}
	return 0;
}
