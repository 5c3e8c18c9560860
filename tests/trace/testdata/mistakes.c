// Programs that make one kind of mistake each, and one that makes none.
#include "work.h"

#include <signal.h>

// Some drivers describe a kernel's arguments only with this option.
static cl_kernel kernel_from(const char *source)
{
	const cl_program made = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	const cl_kernel kernel = clBuildProgram(made, 0, NULL, "-cl-kernel-arg-info", NULL, NULL) ? NULL : clCreateKernel(made, "k", NULL);
	CHECK_OK(clReleaseProgram(made));
	return kernel;
}

static cl_int run_once(cl_kernel kernel)
{
	return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
}

SCENARIO_FUNCTION broken_builds(void)
{
	set_up(0);
	CHECK(!kernel_from("kernel void k(global int *a) {\nint error = 1; error == 1; // error: no\n\ta[0] = missing; // \x1b[2J\n}"));
	kernel_from("void elsewhere(int);\nkernel void k(void) { elsewhere(1); }");
	CHECK(!kernel_from("#line 2\nkernel void k(void) { renumbered; }"));
	tear_down();
}

SCENARIO_FUNCTION wrong_size(void)
{
	set_up(0);
	const cl_kernel kernel = kernel_from("kernel void k(global float *data, float scale) { data[0] *= scale; }");
	clSetKernelArg(kernel, 0, 64, host);
	clSetKernelArg(kernel, 1, sizeof(double), &(double){2});
	run_once(kernel);
	CHECK_OK(clReleaseKernel(kernel));
	tear_down();
}

// The driver may refuse the argument or the launch, or crash in either or when the kernel runs.
SCENARIO_FUNCTION host_pointer_as_argument(void)
{
	set_up(0);
	const cl_kernel kernel = kernel_from("kernel void k(global float *data) { data[0] = 1; }");
	if (!clSetKernelArg(kernel, 0, sizeof(cl_mem), &(void *){host})) run_once(kernel);
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseKernel(kernel));
	tear_down();
}

SCENARIO_FUNCTION host_pointer_as_buffer(void)
{
	set_up(0);
	clEnqueueReadBuffer(queue, (cl_mem)host, CL_TRUE, 0, 4, host, 0, NULL, NULL);
	tear_down();
}

// The argument is "static" for an array in the kernel.
SCENARIO_FUNCTION too_much_local_memory(void)
{
	set_up(0);
	const bool is_static = arguments[0];
	const cl_kernel kernel = kernel_from(is_static ? "kernel void k(global int *a) { local int l[1 << 24]; l[a[0] & 7] = 1; barrier(1); a[0] = l[a[1] & 7]; }"
	                                               : "kernel void k(global int *a, local int *l) { l[0] = 1; a[0] = l[0]; }");
	CHECK_OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	if (is_static || !clSetKernelArg(kernel, 1, 1 << 26, NULL)) run_once(kernel);
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseKernel(kernel));
	tear_down();
}

SCENARIO_FUNCTION two_contexts(void)
{
	set_up(0);
	const cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	const cl_mem foreign = clCreateBuffer(other, 0, 4, NULL, NULL);
	clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, host, 0, NULL, NULL);
	CHECK_OK(clReleaseMemObject(foreign));
	CHECK_OK(clReleaseContext(other));
	tear_down();
}

SCENARIO_FUNCTION profiling_off(void)
{
	set_up(0);
	cl_event event;
	launch(queue, quick, NULL, &event);
	CHECK_OK(clFinish(queue));
	clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), host, NULL);
	CHECK_OK(clReleaseEvent(event));
	tear_down();
}

SCENARIO_FUNCTION dies_outside(void)
{
	set_up(0);
	launch(queue, quick, NULL, NULL);
	CHECK_OK(clFinish(queue));
	launch(queue, slow, NULL, NULL);
	raise(SIGKILL);
}

// Asks for what a driver may lack, and polls for a command's times.
SCENARIO_FUNCTION falls_back(void)
{
	set_up(CL_QUEUE_PROFILING_ENABLE);
	cl_platform_id platform;
	cl_event gate = clCreateUserEvent(context, NULL), event;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &(cl_uint){0});
	clGetDeviceInfo(device, 0x7777, 4, host, NULL);
	launch(queue, quick, gate, &event);
	clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), host, NULL);
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clFinish(queue));
	clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), host, NULL);
	CHECK_OK(clReleaseEvent(event));
	CHECK_OK(clReleaseEvent(gate));
	tear_down();
}

SCENARIO_FUNCTION namesakes(void)
{
	set_up(0);
	const char *one = "kernel void k(global int *a) { a[0] = 1; }", *two = "kernel void k(global int *a) { a[0] = 2; }";
	for (const char **source = (const char *[]){one, two, one, NULL}; *source; source++) {
		const cl_kernel kernel = kernel_from(*source);
		CHECK_OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
		CHECK_OK(run_once(kernel));
		CHECK_OK(clFinish(queue));
		CHECK_OK(clReleaseKernel(kernel));
	}
	tear_down();
}

MAIN(SCENARIO(broken_builds), SCENARIO(wrong_size), SCENARIO(host_pointer_as_argument), SCENARIO(host_pointer_as_buffer), SCENARIO(too_much_local_memory),
     SCENARIO(two_contexts), SCENARIO(profiling_off), SCENARIO(dies_outside), SCENARIO(falls_back), SCENARIO(namesakes))
