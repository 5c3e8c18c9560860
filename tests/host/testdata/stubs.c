// A program at a fixed address that takes a function's address. Its PLT stub then becomes
// that function's address in every library, also in the table of a driver that defines it.
#include "scenario.h"

int main(void)
{
	static void *volatile taken;
	taken = (void *)clFlush;
	const cl_device_id device = first_device();
	CHECK((*(void ***)device)[CLMUX_clFlush] == taken);
	forwarded_call(device);
	return 0;
}
