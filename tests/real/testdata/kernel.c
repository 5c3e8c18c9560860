// Runs a kernel on the first device of each platform, and prints the platform's name if the result is right.
#include "check.h"

enum { MAX_PLATFORMS = 8, ITEMS = 64 };

static void square_on(cl_device_id device)
{
	const char *source = "kernel void square(global int *v) { size_t i = get_global_id(0); v[i] *= v[i]; }";
	cl_int values[ITEMS], error;
	for (int i = 0; i < ITEMS; i++) values[i] = i;

	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	CHECK_OK(error);
	cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
	CHECK_OK(error);
	cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &error);
	CHECK_OK(error);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
	CHECK_OK(error);
	CHECK_OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
	cl_kernel kernel = clCreateKernel(program, "square", &error);
	CHECK_OK(error);

	cl_event done;
	CHECK_OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	CHECK_OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, &done));
	CHECK_OK(clFlush(queue));
	CHECK_OK(clWaitForEvents(1, &done));
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
	for (int i = 0; i < ITEMS; i++) CHECK_EQUAL(values[i], i * i);

	CHECK_OK(clReleaseEvent(done));
	CHECK_OK(clReleaseKernel(kernel));
	CHECK_OK(clReleaseProgram(program));
	CHECK_OK(clReleaseMemObject(buffer));
	CHECK_OK(clReleaseCommandQueue(queue));
	CHECK_OK(clReleaseContext(context));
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
		square_on(device);
		printf("ran on %s\n", name);
	}
	return 0;
}
