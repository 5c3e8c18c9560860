// What the traced programs share. A comment such as "@leak" names a line that a report must point at.
#include "scenario.h"

#define SCENARIO_FUNCTION static __attribute__((noinline)) void

enum { SLOW_ITEMS = 4096, QUICK_ITEMS = 64, BUFFER_SIZE = 4 * SLOW_ITEMS };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel slow, quick;
static cl_mem buffer;
static __attribute__((unused)) char host[BUFFER_SIZE];

static inline void set_up(cl_command_queue_properties bits)
{
	const char *source = "kernel void slow(global uint *a) { uint i = get_global_id(0); for (int n = 0; n < 20; n++) a[i] = a[i] * 3 + n; }"
	                     "kernel void quick(global uint *a) { a[get_global_id(0)]++; }"
	                     "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void picky(global uint *a, uint b, uint c) { a[0] = b + c; }";
	check_loader_is_clmux();
	device = first_device();
	CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
	CHECK(queue = clCreateCommandQueue(context, device, bits, NULL));
	CHECK(program = clCreateProgramWithSource(context, 1, &source, NULL, NULL));
	CHECK_OK(clBuildProgram(program, 1, &device, "-DOPTION", NULL, NULL));
	CHECK(slow = clCreateKernel(program, "slow", NULL));
	CHECK(quick = clCreateKernel(program, "quick", NULL));
	CHECK(buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, BUFFER_SIZE, NULL, NULL));
	CHECK_OK(clSetKernelArg(slow, 0, sizeof buffer, &buffer));
	CHECK_OK(clSetKernelArg(quick, 0, sizeof buffer, &buffer));
}

static inline void tear_down(void)
{
	CHECK_OK(clReleaseKernel(slow));
	CHECK_OK(clReleaseKernel(quick));
	CHECK_OK(clReleaseProgram(program));
	CHECK_OK(clReleaseMemObject(buffer));
	CHECK_OK(clReleaseCommandQueue(queue));
	CHECK_OK(clReleaseContext(context));
}

static inline void launch(cl_command_queue on, cl_kernel kernel, cl_event after, cl_event *event)
{
	const size_t items = kernel == slow ? SLOW_ITEMS : QUICK_ITEMS;
	CHECK_OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, after != NULL, after ? &after : NULL, event));
}
