// Clones kernels on a real driver that lacks clCloneKernel.
#include <stdbool.h>

#include "device.h"

static const char *source =
	"typedef struct { int words[100]; } large;\n"
	"kernel void add(global int *out, char c, ulong u, large l, local int *scratch, global int *none) {\n"
	"	scratch[0] = c;\n"
	"	out[0] = scratch[0] + (int)(u >> 32) + l.words[99] + (none ? 10000 : 0);\n"
	"}\n"
	"kernel void put(global int *out, int value) { out[0] = value; }\n";
// Debian's Clover aborts when it compiles this.
static const char *image_source =
	"kernel void sample(global int *out, read_only image2d_t image, sampler_t sampler) {\n"
	"	out[0] = read_imageui(image, sampler, (int2)(5, 0)).x;\n"
	"}\n";

static cl_command_queue queue;
static cl_program program;

#define SET(kernel, index, type, ...) CHECK_OK(clSetKernelArg(kernel, index, sizeof(type), &(type){__VA_ARGS__}))

static cl_program build(const char *text)
{
	cl_program built = CREATE(clCreateProgramWithSource, context, 1, &text, NULL);
	CHECK_OK(clBuildProgram(built, 0, NULL, "", NULL, NULL));
	return built;
}

static cl_mem new_buffer(void) { return CREATE(clCreateBuffer, context, 0, 4096, NULL); }

static cl_int launch(cl_kernel kernel) { return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL); }

static int result_of(cl_kernel kernel, cl_mem out)
{
	int value;
	CHECK_OK(launch(kernel));
	CHECK_OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
	return value;
}

static void arguments(void)
{
	typedef struct { cl_int words[100]; } large;
	cl_mem out = new_buffer();
	cl_kernel first = CREATE(clCreateKernel, program, "add"), empty = CREATE(clCloneKernel, first);
	CHECK_EQUAL(launch(empty), CL_INVALID_KERNEL_ARGS);
	large value = {.words[99] = 300};
	SET(first, 0, cl_mem, out);
	SET(first, 1, cl_char, 9);
	SET(first, 1, cl_char, 1);
	SET(first, 2, cl_ulong, 20ull << 32);
	CHECK_OK(clSetKernelArg(first, 3, sizeof value, &value));
	CHECK_OK(clSetKernelArg(first, 4, 64, NULL));
	CHECK_OK(clSetKernelArg(first, 5, sizeof(cl_mem), NULL));
	value.words[99] = 0;
	CHECK(clSetKernelArg(first, 2, 1, "x") != CL_SUCCESS);

	CHECK_OK(clRetainKernel(first) | clReleaseKernel(first));
	cl_kernel second = CREATE(clCloneKernel, first);
	CHECK_EQUAL(INFO(cl_uint, clGetKernelInfo, second, CL_KERNEL_REFERENCE_COUNT), 1);
	CHECK_EQUAL(INFO(cl_program, clGetKernelInfo, second, CL_KERNEL_PROGRAM), program);
	CHECK_EQUAL(result_of(second, out), 321);
	SET(second, 1, cl_char, 2);
	CHECK_EQUAL(result_of(first, out), 321);
	CHECK_OK(clReleaseKernel(first) | clReleaseProgram(program));
	cl_kernel third = clCloneKernel(second, NULL);
	CHECK_EQUAL(result_of(third, out), 322);
}

static void kernels_in_program(void)
{
	cl_mem out = new_buffer();
	cl_kernel all[8] = {0};
	CHECK_OK(clCreateKernelsInProgram(program, COUNT(all), all, NULL));
	int found = 0;
	for (int i = 0; all[i]; i++) {
		if (INFO(cl_uint, clGetKernelInfo, all[i], CL_KERNEL_NUM_ARGS) != 2) continue;
		SET(all[i], 0, cl_mem, out);
		SET(all[i], 1, cl_int, 4);
		found += result_of(CREATE(clCloneKernel, all[i]), out);
	}
	CHECK_EQUAL(found, 4);
}

static void CL_CALLBACK note_destruction(cl_mem memory, void *flag)
{
	(void)memory;
	*(bool *)flag = true;
}

static void released_buffers(void)
{
	cl_kernel kernel = CREATE(clCreateKernel, program, "put");
	cl_mem gone = new_buffer();
	bool is_destroyed = false;
	CHECK_OK(clSetMemObjectDestructorCallback(gone, note_destruction, &is_destroyed));
	SET(kernel, 0, cl_mem, gone);
	SET(kernel, 1, cl_int, 5);
	cl_kernel early = CREATE(clCloneKernel, kernel);
	CHECK_OK(clReleaseMemObject(gone));
	CHECK(is_destroyed);

	// The driver is likely to give this buffer the old one's handle.
	cl_mem out = new_buffer();
	cl_kernel clones[] = {CREATE(clCloneKernel, kernel), CREATE(clCloneKernel, early)};
	for (size_t i = 0; i < COUNT(clones); i++) {
		CHECK_EQUAL(launch(clones[i]), CL_INVALID_KERNEL_ARGS);
		SET(clones[i], 0, cl_mem, out);
		CHECK_EQUAL(result_of(clones[i], out), 5);
	}

	// A sub-buffer keeps its buffer alive.
	cl_mem whole = new_buffer(), part = CREATE(clCreateSubBuffer, whole, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 64});
	SET(kernel, 0, cl_mem, whole);
	CHECK_OK(clReleaseMemObject(whole));
	CHECK_EQUAL(result_of(CREATE(clCloneKernel, kernel), part), 5);
	CHECK_OK(clReleaseMemObject(part));
	CHECK_EQUAL(launch(CREATE(clCloneKernel, kernel)), CL_INVALID_KERNEL_ARGS);
}

static void image_of_buffer(void)
{
	cl_kernel kernel = CREATE(clCreateKernel, program, "put");
	cl_mem whole = new_buffer();
	const cl_image_desc descriptor = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 16, .buffer = whole};
	cl_mem image = CREATE(clCreateImage, context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &descriptor, NULL);
	SET(kernel, 0, cl_mem, whole);
	SET(kernel, 1, cl_int, 7);
	CHECK_OK(clReleaseMemObject(whole));
	CHECK_EQUAL(result_of(CREATE(clCloneKernel, kernel), whole), 7);
	CHECK_OK(clReleaseMemObject(image));
	CHECK_EQUAL(launch(CREATE(clCloneKernel, kernel)), CL_INVALID_KERNEL_ARGS);
}

static void samplers(void)
{
	const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
	cl_mem out = new_buffer(), image = CREATE(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &format, 1, 1, 0, (char[]){6, 0, 0, 0});
	const cl_sampler_properties list[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP_TO_EDGE, 0};
	cl_sampler sampler = CREATE(clCreateSamplerWithProperties, context, list);
	cl_kernel kernel = CREATE(clCreateKernel, build(image_source), "sample");
	SET(kernel, 0, cl_mem, out);
	SET(kernel, 1, cl_mem, image);
	SET(kernel, 2, cl_sampler, sampler);
	CHECK_OK(clRetainSampler(sampler) | clReleaseSampler(sampler));
	CHECK_EQUAL(result_of(CREATE(clCloneKernel, kernel), out), 6);
	CHECK_OK(clReleaseSampler(sampler));
	CHECK_EQUAL(launch(CREATE(clCloneKernel, kernel)), CL_INVALID_KERNEL_ARGS);
}

static void svm(void)
{
	cl_mem out = new_buffer();
	int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof *shared, 0);
	cl_kernel kernel = CREATE(clCreateKernel, program, "put");
	SET(kernel, 0, cl_mem, out);
	CHECK_OK(clSetKernelArgSVMPointer(kernel, 0, shared));
	CHECK_OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared));
	SET(kernel, 1, cl_int, 8);
	CHECK_OK(launch(CREATE(clCloneKernel, kernel)));
	CHECK_OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, sizeof *shared, 0, NULL, NULL));
	CHECK_EQUAL(*shared, 8);
	CHECK_OK(clEnqueueSVMUnmap(queue, shared, 0, NULL, NULL) | clFinish(queue));
	clSVMFree(context, shared);
	cl_kernel late = CREATE(clCloneKernel, kernel);
	SET(late, 0, cl_mem, out);
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {
		{"kernels-in-program", kernels_in_program}, {"released-buffers", released_buffers}, {"samplers", samplers}, {"svm", svm}, {"arguments", arguments},
		{"image-of-buffer", image_of_buffer},
	};
	open_device();
	queue = CREATE(clCreateCommandQueue, context, device, 0);
	program = build(source);
	// The cases share one build. The last may be "arguments", which releases the program.
	for (int i = 1; i < argc; i++) run_case(cases, COUNT(cases), argv[i]);
	return 0;
}
