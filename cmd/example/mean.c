// Averages numbers on the first device. It makes three assumptions that a lesser device breaks, which the manual mends.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1024 };

static const char *source =
	"kernel void mean(global float *x, uint count, local float *parts) {\n"
	"  double part = 0;\n"
	"  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) part += x[i];\n"
	"  parts[get_local_id(0)] = part / count;\n"
	"  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
	"  if (get_local_id(0) > 0) return;\n"
	"  x[0] = 0;\n"
	"  for (uint i = 0; i < get_local_size(0); i++) x[0] += parts[i];\n"
	"}\n";

static void check(cl_int status)
{
	if (status == CL_SUCCESS) return;
	printf("OpenCL error %d\n", status);
	exit(EXIT_FAILURE);
}

int main(void)
{
	const cl_uint count = COUNT;
	float x[COUNT];
	for (int i = 0; i < COUNT; i++) x[i] = i;

	cl_platform_id platform;
	cl_device_id device;
	cl_int status;
	check(clGetPlatformIDs(1, &platform, NULL));
	check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	check(status);
	cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
	check(status);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
	check(status);
	check(clBuildProgram(program, 1, &device, "", NULL, NULL));
	cl_kernel kernel = clCreateKernel(program, "mean", &status);
	check(status);
	cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, &status);
	check(status);

	size_t group = 256;
	check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	check(clSetKernelArg(kernel, 1, sizeof count, &count));
	check(clSetKernelArg(kernel, 2, group * sizeof(float), NULL));
	check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, 0, NULL, NULL));
	check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof *x, x, 0, NULL, NULL));
	printf("The mean is %.1f\n", x[0]);

	clReleaseMemObject(buffer);
	clReleaseKernel(kernel);
	clReleaseProgram(program);
	clReleaseCommandQueue(queue);
	return clReleaseContext(context);
}
