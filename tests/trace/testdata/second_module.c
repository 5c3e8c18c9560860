// A library that makes calls, so that the trace needs a second module.
#include "check.h"

void leak_in_library(cl_context context)
{
	CHECK(clCreateBuffer(context, 0, 64, NULL, NULL)); // @leak
}

void finish_in_library(cl_command_queue queue)
{
	CHECK_OK(clFinish(queue));
}
