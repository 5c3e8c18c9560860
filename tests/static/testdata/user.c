// A part of a program that uses OpenCL through whichever loader it is linked with.
#include "check.h"

// Prints each platform's name and number of devices, after a forwarded call and one that old drivers lack.
FAKE_EXPORT void use_opencl(const char *label)
{
	cl_platform_id platforms[8];
	cl_uint count;
	CHECK_OK(clGetPlatformIDs(8, platforms, &count));
	printf("%s:", label);
	for (cl_uint i = 0; i < count; i++) {
		char name[64];
		cl_device_id device;
		cl_uint devices;
		CHECK_OK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
		CHECK_OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, &devices));
		CHECK_OK(clFlush((cl_command_queue)device));
		CHECK_OK(clRetainDevice(device));
		printf(" %s %u", name, devices);
	}
	putchar('\n');
}
