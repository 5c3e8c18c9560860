// Usage: real CASE
// Legal uses of real drivers that crash, hang or exit under other loaders.
#include <pthread.h>

#include "device.h"

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *);

static void wait_for_events(void)
{
	open_device();
	const cl_command_queue queue = CREATE(clCreateCommandQueue, context, device, 0);
	const cl_mem buffer = CREATE(clCreateBuffer, context, 0, 4, NULL);
	char read[4] = "";
	cl_event filled;
	CHECK_OK(clEnqueueFillBuffer(queue, buffer, "abc", 4, 0, 4, 0, NULL, &filled));
	CHECK_OK(clEnqueueWaitForEvents(queue, 1, &filled));
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, read, 0, NULL, NULL));
	CHECK(!strcmp(read, "abc"));
}

static void CL_CALLBACK ignore_program(cl_program program, void *data) { (void)program, (void)data; }
static void CL_CALLBACK ignore_context(cl_context owner, void *data) { (void)owner, (void)data; }

#define SHOW(name, ...) (printf(#name ": "), fflush(stdout), printf("%d\n", name(__VA_ARGS__)))
#define SHOW_CREATED(name, ...) ({ cl_int status = 1; printf(#name ": "), fflush(stdout); name(__VA_ARGS__, &status); printf("%d\n", status); })

// Prints the status of each function newer than OpenCL 1.1 that these drivers lack or misplace.
static void newer_functions(void)
{
	open_device();
	const char *source = "kernel void k(global int *n) { *n = 1; }";
	const cl_command_queue queue = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
	const cl_program program = CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
	const cl_mem buffer = CREATE(clCreateBufferWithProperties, context, NULL, 0, 64, NULL);
	size_t one = 1, size;
	cl_ulong time;
	cl_uint count;
	SHOW(clCreateSubDevices, device, (cl_device_partition_property[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0}, 0, NULL, &count);
	SHOW_CREATED(clCreateSamplerWithProperties, context, (cl_sampler_properties[]){CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0});
	SHOW_CREATED(clCreateImageWithProperties, context, NULL, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
	             &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4}, NULL);
	SHOW_CREATED(clCreatePipe, context, 0, 4, 4, NULL);
	SHOW_CREATED(clCreateProgramWithIL, context, NULL, 0);
	SHOW(clGetPipeInfo, buffer, CL_PIPE_PACKET_SIZE, sizeof count, &count, NULL);
	SHOW(clGetHostTimer, device, &time);
	SHOW(clGetDeviceAndHostTimer, device, &time, &time);
	SHOW(clSetDefaultDeviceCommandQueue, context, device, queue);
	SHOW(clSetProgramReleaseCallback, program, ignore_program, NULL);
	SHOW(clSetContextDestructorCallback, context, ignore_context, NULL);
	SHOW(clEnqueueSVMFree, queue, 0, NULL, NULL, NULL, 0, NULL, NULL);
	SHOW(clEnqueueSVMMemcpy, queue, CL_TRUE, NULL, NULL, 0, 0, NULL, NULL);
	SHOW(clEnqueueSVMMemFill, queue, NULL, NULL, 0, 0, 0, NULL, NULL);
	SHOW(clEnqueueSVMMap, queue, CL_TRUE, CL_MAP_READ, NULL, 0, 0, NULL, NULL);
	SHOW(clEnqueueSVMUnmap, queue, NULL, 0, NULL, NULL);
	SHOW(clEnqueueSVMMigrateMem, queue, 0, NULL, NULL, 0, 0, NULL, NULL);
	clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0));

	CHECK_OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	SHOW(clSetProgramSpecializationConstant, program, 0, sizeof count, &count);
	const cl_kernel kernel = CREATE(clCreateKernel, program, "k");
	SHOW(clSetKernelArgSVMPointer, kernel, 0, NULL);
	SHOW(clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof(cl_bool), &(cl_bool){CL_FALSE});
	CHECK_OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	SHOW_CREATED(clCloneKernel, kernel);
	SHOW(clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof one, &one, sizeof size, &size, NULL);
	SHOW(clGetKernelSuggestedLocalWorkSize, queue, kernel, 1, NULL, &one, &size);
}

static void requests_that_abort_pocl(void)
{
	open_device();
	const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
	CHECK_REFUSED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, context, device, on_device);
	const cl_image_format format = {CL_RGBA, CL_FLOAT};
	const cl_image_desc plain = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
	cl_image_desc mipmapped = plain, sampled = plain;
	mipmapped.num_mip_levels = sampled.num_samples = 2;
	CHECK_REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &format, &mipmapped, NULL);
	CHECK_REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImageWithProperties, context, NULL, 0, &format, &sampled, NULL);
	CHECK_REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &format, NULL, NULL);
	CREATE(clCreateImage, context, 0, &format, &plain, NULL);
	CREATE(clCreateCommandQueueWithProperties, context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0});
}

static pthread_barrier_t start;

static void *use_a_device(void *by_type)
{
	cl_device_id own;
	pthread_barrier_wait(&start);
	if (by_type) {
		own = INFO(cl_device_id, clGetContextInfo, CREATE(clCreateContextFromType, (cl_context_properties[]){CL_CONTEXT_PLATFORM, (intptr_t)platform, 0}, CL_DEVICE_TYPE_CPU, NULL, NULL), CL_CONTEXT_DEVICES);
	} else {
		CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &own, NULL));
	}
	CHECK(INFO(cl_uint, clGetDeviceInfo, own, CL_DEVICE_MAX_COMPUTE_UNITS) > 0);
	return NULL;
}

static void race_for_devices(void)
{
	pthread_t all[16];
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	pthread_barrier_init(&start, NULL, COUNT(all));
	for (uintptr_t i = 0; i < COUNT(all); i++) CHECK_OK(pthread_create(&all[i], NULL, use_a_device, (void *)(i % 2)));
	for (size_t i = 0; i < COUNT(all); i++) CHECK_OK(pthread_join(all[i], NULL));
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {{"wait", wait_for_events}, {"newer", newer_functions}, {"requests", requests_that_abort_pocl}, {"race", race_for_devices}};
	CHECK_EQUAL(argc, 2);
	run_case(cases, COUNT(cases), argv[1]);
	return 0;
}
