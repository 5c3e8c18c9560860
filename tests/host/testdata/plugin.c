// A library that calls OpenCL as it is loaded and unloaded.
#include "host.h"

__attribute__((constructor, destructor)) static void call(void)
{
	forwarded_calls_work();
	enter_go();
	puts("called");
}
