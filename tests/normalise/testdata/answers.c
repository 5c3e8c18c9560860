// Usage: answers CASE
// Makes the newer queries of objects on a driver that refuses them, and requires what a
// device of OpenCL 3.0 without the optional features gives, or what PoCL itself does.
#include "native.h"

// Evaluates to the answer, whose size must be that of the type.
#define EXACT(type, function, ...)                                                       \
	({                                                                               \
		type answer_;                                                            \
		size_t size_ = 0;                                                        \
		memset(&answer_, 0xA5, sizeof answer_);                                  \
		CHECK_OK(function(__VA_ARGS__, sizeof answer_, &answer_, &size_));       \
		CHECK_EQUAL(size_, sizeof answer_);                                      \
		answer_;                                                                 \
	})
#define SIZE(function, ...) ({ size_t size_ = 99; CHECK_OK(function(__VA_ARGS__, 0, NULL, &size_)); size_; })
#define STATUS(function, ...) function(__VA_ARGS__, 64, (char[64]){0}, NULL)

static const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};

static void queues_and_events(void)
{
	for (cl_command_queue_properties bits = 0; bits <= CL_QUEUE_PROFILING_ENABLE; bits += CL_QUEUE_PROFILING_ENABLE) {
		const cl_command_queue queue = new_queue(bits);
		CHECK_EQUAL(STATUS(clGetCommandQueueInfo, queue, CL_QUEUE_SIZE), CL_INVALID_COMMAND_QUEUE);
		CHECK_EQUAL(EXACT(cl_command_queue, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE_DEFAULT), NULL);
		CHECK_EQUAL(STATUS(clGetCommandQueueInfo, queue, 0x4FFF), CL_INVALID_VALUE);
		cl_event event;
		CHECK_OK(clEnqueueMarker(queue, &event));
		CHECK_OK(clFinish(queue));
		CHECK_EQUAL(EXACT(cl_context, clGetEventInfo, event, CL_EVENT_CONTEXT), context);
		CHECK_EQUAL(STATUS(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_COMPLETE), bits ? CL_SUCCESS : CL_PROFILING_INFO_NOT_AVAILABLE);
		if (bits) CHECK(EXACT(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_COMPLETE) == INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
		CHECK_OK(clReleaseEvent(event));
		CHECK_OK(clReleaseCommandQueue(queue));
	}
}

static void formats(void)
{
	cl_uint count, native_count;
	for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D; type <= CL_MEM_OBJECT_IMAGE1D_BUFFER; type++) {
		count = 99;
		CHECK_OK(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, type, 0, NULL, &count));
		CHECK_EQUAL(count, 0);
		CHECK_OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, type, 0, NULL, NULL));
	}
	CHECK_EQUAL(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_BUFFER, 0, NULL, &count), CL_INVALID_VALUE);
	CHECK_EQUAL(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D, 0, &(cl_image_format){0}, NULL), CL_INVALID_VALUE);
	CHECK_OK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &count));
	CHECK_OK(NATIVE(clGetSupportedImageFormats)(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &native_count));
	CHECK(count > 0 && count == native_count);
}

static void objects(void)
{
	CHECK_EQUAL(EXACT(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 1);
	queues_and_events();
	formats();

	const cl_mem buffer = CREATE(clCreateBuffer, context, 0, 64, NULL);
	CHECK_EQUAL(EXACT(cl_mem, clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT), NULL);
	CHECK_EQUAL(EXACT(size_t, clGetMemObjectInfo, buffer, CL_MEM_OFFSET), 0);
	CHECK_EQUAL(EXACT(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER), CL_FALSE);
	CHECK_EQUAL(clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER, 3, (char[3]){0}, NULL), CL_INVALID_VALUE);
	for (cl_pipe_info name = CL_PIPE_PACKET_SIZE; name <= CL_PIPE_PROPERTIES; name++) CHECK_EQUAL(STATUS(clGetPipeInfo, buffer, name), CL_INVALID_MEM_OBJECT);

	const cl_image_desc from_buffer = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2, .buffer = buffer};
	CHECK_REFUSED(CL_INVALID_OPERATION, clCreateImage, context, 0, &format, &from_buffer, NULL);
	CHECK_REFUSED(CL_INVALID_OPERATION, clCreateImageWithProperties, context, NULL, 0, &format, &from_buffer, NULL);

	const cl_mem image = CREATE(clCreateImage2D, context, 0, &format, 2, 2, 0, NULL);
	CHECK_EQUAL(EXACT(size_t, clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE), 0);
	CHECK_EQUAL(EXACT(cl_mem, clGetImageInfo, image, CL_IMAGE_BUFFER), NULL);
	CHECK_EQUAL(EXACT(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS), 0);
	CHECK_EQUAL(EXACT(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_SAMPLES), 0);
	CHECK_OK(clReleaseMemObject(image));
	CHECK_OK(clReleaseMemObject(buffer));
}

static void programs(void)
{
	const char *source = "kernel void first(global int *a) {} kernel void second(int a, int b) {}";
	const cl_program program = CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
	CHECK_EQUAL(STATUS(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), CL_INVALID_PROGRAM_EXECUTABLE);
	CHECK_EQUAL(STATUS(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), CL_INVALID_PROGRAM_EXECUTABLE);
	CHECK_EQUAL(EXACT(cl_uint, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_NONE);

	CHECK_OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	char names[64], native_names[64];
	CHECK_OK(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL));
	CHECK_OK(NATIVE(clGetProgramInfo)(program, CL_PROGRAM_KERNEL_NAMES, sizeof native_names, native_names, NULL));
	CHECK(!strcmp(names, native_names));
	CHECK_EQUAL(SIZE(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), sizeof "first;second");
	CHECK_EQUAL(EXACT(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 2);
	CHECK_EQUAL(EXACT(cl_uint, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
	CHECK_EQUAL(EXACT(size_t, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE), 0);
	CHECK_EQUAL(SIZE(clGetProgramInfo, program, CL_PROGRAM_IL), 0);
	CHECK_EQUAL(EXACT(cl_bool, clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT), CL_FALSE);
	CHECK_EQUAL(EXACT(cl_bool, clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT), CL_FALSE);

	const cl_kernel kernel = CREATE(clCreateKernel, program, "second");
	CHECK_EQUAL(SIZE(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), 1);
	CHECK(EXACT(size_t, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) >= 1);
	CHECK_EQUAL(STATUS(clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_NAME), CL_INVALID_ARG_INDEX);
	CHECK_OK(clReleaseKernel(kernel));
	CHECK_OK(clReleaseProgram(program));
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {{"objects", objects}, {"programs", programs}};
	CHECK_EQUAL(argc, 2);
	return run_without_leaks(cases, COUNT(cases), argv[1]);
}
