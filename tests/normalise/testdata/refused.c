// Makes three calls that a driver of OpenCL 1.1 lacks, of which the last is merely invalid. Prints their error codes.
#include "device.h"

int main(void)
{
	open_device();
	cl_int status;
	CHECK(!clSVMAlloc(context, CL_MEM_READ_WRITE, 4, 0));
	CHECK(!clLinkProgram(context, 0, NULL, "", 0, NULL, NULL, NULL, &status));
	printf("status %d\n", status);
	CHECK(!clCreateSamplerWithProperties(context, (cl_sampler_properties[]){CL_SAMPLER_FILTER_MODE, 1, 0}, &status));
	printf("status %d\n", status);
	return 0;
}
