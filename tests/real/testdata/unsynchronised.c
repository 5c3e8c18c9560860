// Makes the mistake that its argument names. In "race", one queue reads a buffer that another is still writing. In "crash", a kernel writes far outside its buffer.
#include "check.h"

static const char *source =
	"kernel void harmless(global uint *out) {}\n"
	"kernel void slow(global volatile uint *out) { for (uint i = 1; i <= 10000; i++) out[1] = i; out[0] = 42; }\n"
	"kernel void stray(global uint *out) { out[-(long)(1 + out[0]) << 44] = 1; }\n";

static void launch(cl_command_queue queue, cl_program program, const char *name, cl_mem buffer)
{
	cl_kernel kernel = clCreateKernel(program, name, NULL);
	CHECK_OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	CHECK_OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
	CHECK_OK(clReleaseKernel(kernel));
}

int main(int count, char **args)
{
	CHECK_EQUAL(count, 2);
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_command_queue compute = clCreateCommandQueue(context, device, 0, NULL), transfer = clCreateCommandQueue(context, device, 0, NULL);
	cl_uint values[2] = {0};
	cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	CHECK_OK(clBuildProgram(program, 1, &device, "", NULL, NULL));

	launch(compute, program, "harmless", buffer);
	launch(compute, program, strcmp(args[1], "race") ? "stray" : "slow", buffer);
	launch(compute, program, "harmless", buffer);
	CHECK_OK(clEnqueueReadBuffer(transfer, buffer, CL_TRUE, 0, sizeof *values, values, 0, NULL, NULL));
	printf("result %u\n", values[0]);
	CHECK_OK(clFinish(compute));

	CHECK_OK(clReleaseProgram(program) | clReleaseMemObject(buffer) | clReleaseCommandQueue(compute) | clReleaseCommandQueue(transfer) | clReleaseContext(context));
	return 0;
}
