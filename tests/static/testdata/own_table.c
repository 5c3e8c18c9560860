// Gives an object a dispatch table with a function of the program's own, as tools that hook calls do.
#include "check.h"

static cl_int CL_API_CALL flush(cl_command_queue queue)
{
	(void)queue;
	return 42;
}

int main(void)
{
	cl_platform_id platform;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	fake_fn table[CLMUX_SLOTS];
	fake_object object = *(fake_object *)platform;
	object.dispatch = memcpy(table, object.dispatch, sizeof table);
	table[CLMUX_clFlush] = (fake_fn)flush;
	CHECK_EQUAL(clFlush((cl_command_queue)&object), 42);

	// To call the loader's own function would recurse for ever.
	table[CLMUX_clFinish] = (fake_fn)clFinish;
	CHECK_EQUAL(clFinish((cl_command_queue)&object), CL_INVALID_OPERATION);
	return 0;
}
