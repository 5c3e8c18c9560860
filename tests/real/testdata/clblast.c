// Runs CLBlast's SAXPY and SDOT on the first device of each platform, and prints the results.
#include "check.h"

#include <clblast_c.h>

enum { MAX_PLATFORMS = 8, ITEMS = 64 };

static cl_mem buffer_of(cl_context context, float *values)
{
	cl_int error;
	cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ITEMS * sizeof *values, values, &error);
	CHECK_OK(error);
	return buffer;
}

// Returns x . (2x + y), for x = 0, 1, 2... and y = 1.
static float compute_on(cl_device_id device)
{
	float counting[ITEMS], ones[ITEMS], result;
	for (int i = 0; i < ITEMS; i++) counting[i] = i, ones[i] = 1;
	cl_int error;
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	CHECK_OK(error);
	cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
	CHECK_OK(error);
	cl_mem x = buffer_of(context, counting), y = buffer_of(context, ones), dot = buffer_of(context, ones);
	CHECK_OK(CLBlastSaxpy(ITEMS, 2, x, 0, 1, y, 0, 1, &queue, NULL));
	CHECK_OK(CLBlastSdot(ITEMS, dot, 0, x, 0, 1, y, 0, 1, &queue, NULL));
	CHECK_OK(clEnqueueReadBuffer(queue, dot, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
	return result;
}

int main(void)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_uint count;
	CHECK_OK(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
	for (cl_uint i = 0; i < count; i++) {
		cl_device_id device;
		char name[256];
		CHECK_OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
		CHECK_OK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
		printf("result %g on %s\n", compute_on(device), name);
	}
	return 0; // CLBlast releases its cached programs in a destructor.
}
