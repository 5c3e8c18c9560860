// Builds, links and releases programs.
#include "differential.h"

static const char *const valid = "kernel void stir(global uint *v, uint salt) { size_t i = get_global_id(0); v[i] = v[i] * 31 + salt + i; }";
static const char *const uncompilable = "kernel void stir(global uint *v) { *v = undeclared; }";
static const char *const incomplete = "void absent(void); kernel void stir(void) { absent(); }";

static cl_program from_source(cl_context context, const char *source) { return MAKE(clCreateProgramWithSource, context, 1, &source, NULL); }

cl_program build_program(cl_context context)
{
	cl_program program = from_source(context, valid);
	CALL(clBuildProgram, program, 1, &device, "", NULL, NULL);
	return program;
}

void launch_without_event(cl_command_queue q, cl_kernel kernel, cl_mem memory)
{
	CALL(clSetKernelArg, kernel, 0, sizeof memory, &memory);
	CALL(clSetKernelArg, kernel, 1, sizeof(cl_uint), &pattern[0]);
	CALL(clEnqueueNDRangeKernel, q, kernel, 1, NULL, &(size_t){WORDS}, &(size_t){1}, 0, NULL, NULL);
}

static void read_and_release(cl_command_queue q, cl_mem memory)
{
	cl_uint words[WORDS] = {0};
	CALL(clFinish, q);
	CALL(clEnqueueReadBuffer, q, memory, CL_TRUE, 0, BYTES, words, 0, NULL, NULL);
	say_words("read", words);
	CALL(clReleaseMemObject, memory);
	drop_queue(q);
}

// A program with kernels cannot be built, and a launch keeps its kernel until the driver has cleared it away.
void rebuild(walk *w)
{
	cl_program program = build_program(w->context);
	cl_kernel kernel = MAKE(clCreateKernel, program, "stir");
	cl_command_queue q = new_queue(w).handle;
	cl_mem memory = new_buffer(w);
	launch_without_event(q, kernel, memory);
	if (one_in(w, 2)) CALL(clFinish, q);
	else CALL(clFlush, q);
	CALL(clReleaseKernel, kernel);
	cl_int status;
	AWAIT((status = clBuildProgram(program, 1, &device, "", NULL, NULL)) != CL_INVALID_OPERATION);
	say_status("clBuildProgram", status);
	read_and_release(q, memory);
	CALL(clReleaseProgram, program);
}

void release_program_early(walk *w)
{
	cl_program program = build_program(w->context);
	cl_kernel kernel = MAKE(clCreateKernel, program, "stir");
	CALL(clReleaseProgram, program);
	cl_command_queue q = new_queue(w).handle;
	cl_mem memory = new_buffer(w);
	launch_without_event(q, kernel, memory);
	CALL(clReleaseKernel, kernel);
	read_and_release(q, memory);
}

void build_with_callback(walk *w)
{
	cl_program program = from_source(w->context, one_in(w, 4) || !may("failed_build") ? valid : uncompilable);
	callback *c = new_callback(w, "build callback");
	if (one_in(w, 3)) CALL(clCompileProgram, program, 1, &device, "", 0, NULL, NULL, on_program, c);
	else CALL(clBuildProgram, program, 1, &device, "", on_program, c);
	await_callback(c);
}

// A link fails for an undefined function on some drivers, and on others for a kernel that is defined twice.
void link_with_callback(walk *w)
{
	bool may_fail = may("failed_link");
	cl_program part = from_source(w->context, one_in(w, 3) && may_fail ? incomplete : valid);
	CALL(clCompileProgram, part, 1, &device, "", 0, NULL, NULL, NULL, NULL);
	cl_uint copies = one_in(w, 2) && may_fail && may("link_twice") ? 2 : 1;
	callback *c = new_callback(w, "link callback");
	MAKE(clLinkProgram, w->context, 1, &device, "", copies, ((cl_program[]){part, part}), on_program, c);
	await_callback(c);
	CALL(clReleaseProgram, part);
}
