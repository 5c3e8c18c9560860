// A library that calls OpenCL as it is loaded and unloaded.
#include "host.h"

__attribute__((constructor, destructor)) static void call(void)
{
	every_kind_of_call();
	puts("called");
}
