// Prints how many KiB of private memory 200,000 further calls take.
#include "check.h"

static long private_memory(void)
{
	char line[256];
	long size = -1;
	FILE *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof line, status)) sscanf(line, "RssAnon: %ld", &size);
	fclose(status);
	CHECK(size > 0);
	return size;
}

static void call(int times)
{
	for (int i = 0; i < times; i++) CHECK(!clCreateKernel(NULL, "name", NULL));
}

int main(void)
{
	check_loader_is_clmux();
	call(1000);
	const long before = private_memory();
	call(200000);
	printf("growth %ld\n", private_memory() - before);
	return 0;
}
