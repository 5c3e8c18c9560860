// Prints the KiB of address space that the first call takes.
#include "host.h"

int main(void)
{
	const size_t before = address_space();
	every_kind_of_call();
	printf("took %zu\n", (address_space() - before) >> 10);
	return 0;
}
