// Lists the platforms, then runs a kernel on the first device that can build
// one and checks its result. Exits with 2 if there is no device.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1024, MAX_PLATFORMS = 64, NO_DEVICE = 2 };

static const char *source =
	"kernel void saxpy(float a, global const float *x, global float *y) {\n"
	"  size_t i = get_global_id(0);\n"
	"  y[i] = a * x[i] + y[i];\n"
	"}\n";

static void check(cl_int status, const char *what)
{
	if (status == CL_SUCCESS) return;
	fprintf(stderr, "%s failed with %d; CLMUX_DEBUG=errors says more\n", what, status);
	exit(EXIT_FAILURE);
}

static cl_device_id list_platforms(void)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_uint count = 0;
	cl_device_id chosen = NULL;
	clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
	for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
		char name[256] = "", device_name[256] = "no device";
		cl_device_id device;
		cl_bool has_compiler = CL_FALSE;
		clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
		if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS) {
			clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL);
			clGetDeviceInfo(device, CL_DEVICE_COMPILER_AVAILABLE, sizeof has_compiler, &has_compiler, NULL);
		}
		printf("Platform %u: %s: %s\n", i, name, device_name);
		if (!chosen && has_compiler) chosen = device;
	}
	return chosen;
}

static void saxpy(cl_device_id device, float a, float *x, float *y)
{
	const size_t count = COUNT, bytes = COUNT * sizeof(float);
	cl_int status;
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	check(status, "clCreateContext");
	// An OpenCL 2.0 call: clmux translates it for older drivers.
	cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
	check(status, "clCreateCommandQueueWithProperties");
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
	check(status, "clCreateProgramWithSource");
	check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
	cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
	check(status, "clCreateKernel");
	cl_mem x_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, x, &status);
	check(status, "clCreateBuffer");
	cl_mem y_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, y, &status);
	check(status, "clCreateBuffer");

	check(clSetKernelArg(kernel, 0, sizeof a, &a), "clSetKernelArg");
	check(clSetKernelArg(kernel, 1, sizeof x_buffer, &x_buffer), "clSetKernelArg");
	check(clSetKernelArg(kernel, 2, sizeof y_buffer, &y_buffer), "clSetKernelArg");
	check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "clEnqueueNDRangeKernel");
	check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, bytes, y, 0, NULL, NULL), "clEnqueueReadBuffer");

	clReleaseMemObject(x_buffer);
	clReleaseMemObject(y_buffer);
	clReleaseKernel(kernel);
	clReleaseProgram(program);
	clReleaseCommandQueue(queue);
	clReleaseContext(context);
}

int main(void)
{
	const cl_device_id device = list_platforms();
	if (!device) {
		fprintf(stderr, "No driver has a device that can build kernels.\n");
		return NO_DEVICE;
	}
	float x[COUNT], y[COUNT];
	for (int i = 0; i < COUNT; i++) x[i] = i, y[i] = 1;
	saxpy(device, 2, x, y);
	for (int i = 0; i < COUNT; i++) {
		if (y[i] == 2 * i + 1) continue;
		fprintf(stderr, "Wrong result: y[%d] is %g\n", i, y[i]);
		return EXIT_FAILURE;
	}
	printf("The kernel computed all %d values correctly.\n", COUNT);
	return EXIT_SUCCESS;
}
