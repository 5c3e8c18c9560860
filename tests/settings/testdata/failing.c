// Makes calls that succeed and calls that fail. With an argument it also builds a broken kernel.
#include "check.h"

int main(int argc, char **argv)
{
	(void)argv;
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	CHECK_EQUAL(clFinish(NULL), CL_INVALID_COMMAND_QUEUE);
	CHECK(!clCreateKernel(NULL, "two\nlines \x1b[2J%n", NULL));
	CHECK(!clCreateKernel(NULL, (const char *)8, NULL));
	if (argc == 1) return 0;

	const char *source = "kernel void k(void) { undeclared_name = 1; }";
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	CHECK_EQUAL(clBuildProgram(program, 0, NULL, "-w", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
	return 0;
}
