// Builds a program of 20 kernels and creates them, and prints the milliseconds up to the end of each step. The argument makes the source unlike any other.
#include <time.h>

#include "check.h"

enum { KERNELS = 20 };

static double milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	static char text[KERNELS * 500];
	CHECK_EQUAL(argc, 2);
	for (int i = 0; i < KERNELS; i++) {
		sprintf(text + strlen(text),
		        "kernel void k%d(global const float *in, global float *out) {\n"
		        "  float x = in[get_global_id(0)] + %.20s;\n"
		        "  for (int i = 0; i < %d; i++) x = sin(x) * exp(x) + in[i];\n"
		        "  out[get_global_id(0)] = x;\n"
		        "}\n", i, argv[1], 5 + i);
	}
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	const cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_kernel kernels[KERNELS];
	const double began = milliseconds();
	const cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
	CHECK_OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	const double built = milliseconds();
	CHECK_OK(clCreateKernelsInProgram(program, KERNELS, kernels, NULL));
	printf("built %f\ncreated %f\n", built - began, milliseconds() - began);
	for (int i = 0; i < KERNELS; i++) CHECK_OK(clReleaseKernel(kernels[i]));
	CHECK_OK(clReleaseProgram(program));
	CHECK_OK(clReleaseContext(context));
	return 0;
}
