// Tests the records behind clCloneKernel, on kernels.c.
#include "nomemory.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels.h"
#include "resident.h"

static kernels_state *state;
static const char *argument;
static cl_program program;

static void *look_up(const char *name) { return clGetExtensionFunctionAddressForPlatform(platform, name); }
static cl_program new_program(void) { return CREATE(clCreateProgramWithSource, context, 1, (const char *[]){""}, NULL); }
static cl_kernel new_kernel(void) { return CREATE(clCreateKernel, program, "k"); }
static cl_mem new_buffer(void) { return CREATE(clCreateBuffer, context, 0, 4, NULL); }
static void *new_unseen(void) { return ((void *(*)(cl_int *))look_up("createUnseen"))(NULL); }
static void set(cl_kernel kernel, cl_uint index, void *object) { CHECK_OK(clSetKernelArg(kernel, index, sizeof object, &object)); }

// Returns argument 0 of a clone.
static void *cloned_buffer(cl_kernel kernel)
{
	counted *clone = CREATE(clCloneKernel, kernel);
	void *buffer = clone->buffer;
	CHECK_OK(clReleaseKernel((cl_kernel)clone));
	return buffer;
}

static void churn(int rounds)
{
	static const char large[4096];
	for (int i = 0; i < rounds; i++) {
		cl_kernel kernel = new_kernel();
		cl_mem buffer = new_buffer();
		CHECK(!cloned_buffer(kernel));
		set(kernel, 0, buffer);
		for (int k = 0; k < 10; k++) CHECK_OK(clSetKernelArg(kernel, 1 + k % 2 * 20, sizeof large >> k, large));
		CHECK_EQUAL(cloned_buffer(kernel), buffer);
		CHECK_OK(clReleaseMemObject(buffer) | clReleaseKernel(kernel));
	}
}

static void loop(void)
{
	enum { SLACK_KIB = 64 };
	churn(10000);
	resident_kib();
	const long before = resident_kib();
	churn(100000);
	CHECK(resident_kib() - before < SLACK_KIB);
	CHECK_EQUAL(state->alive, 0);
}

static void released_program(void)
{
	for (int i = 0; i < 10000; i++) {
		program = new_program();
		CHECK_OK(clRetainProgram(program));
		cl_kernel kernel = new_kernel();
		CHECK_EQUAL(((counted *)program)->references, 2);
		CHECK_OK(clReleaseProgram(program) | clReleaseProgram(program));
		// A program can get the handle back from the kernel.
		CHECK_OK(clRetainProgram(program));
		if (i % 2) CHECK_OK(clReleaseProgram(program));
		cl_kernel clone = CREATE(clCloneKernel, kernel);
		CHECK_OK(clReleaseKernel(kernel));
		cloned_buffer(clone);
		CHECK_OK(clReleaseKernel(clone));
		if (i % 2 == 0) CHECK_OK(clReleaseProgram(program));
		CHECK_OK(clReleaseProgram(new_program()));
		CHECK_EQUAL(state->alive, 0);
	}
}

static cl_mem doomed;

static void release_doomed(void)
{
	state->before_set = NULL;
	CHECK_OK(clReleaseMemObject(doomed));
}

// The release comes at the worst moment for one on another thread: as the clone's argument is about to be set.
static void release_during_clone(void)
{
	cl_kernel kernel = new_kernel();
	set(kernel, 0, doomed = new_buffer());
	state->before_set = release_doomed;
	cl_kernel clone = CREATE(clCloneKernel, kernel);
	CHECK(!state->before_set);
	CHECK_EQUAL(state->alive, 2);
	CHECK(!cloned_buffer(kernel) && !cloned_buffer(clone));
}

static void *clone_until_unset(void *kernel)
{
	while (cloned_buffer(kernel)) {}
	return NULL;
}

static void threads(void)
{
	cl_kernel kernel = new_kernel();
	for (int round = 0; round < 200; round++) {
		cl_mem buffer = new_buffer();
		set(kernel, 0, buffer);
		pthread_t cloners[3];
		for (size_t i = 0; i < COUNT(cloners); i++) CHECK_OK(pthread_create(&cloners[i], NULL, clone_until_unset, kernel));
		churn(round % 20);
		CHECK_OK(clReleaseMemObject(buffer));
		for (size_t i = 0; i < COUNT(cloners); i++) CHECK_OK(pthread_join(cloners[i], NULL));
		CHECK_EQUAL(state->alive, 1);
	}
}

static void failure(void)
{
	cl_kernel kernel = new_kernel();
	cl_mem kept = new_buffer();
	set(kernel, 0, kept);
	state->failure = CL_OUT_OF_RESOURCES;
	CHECK_EQUAL(clSetKernelArg(kernel, 0, sizeof kernel, &kernel), CL_OUT_OF_RESOURCES);
	CHECK_REFUSED(CL_OUT_OF_RESOURCES, clCloneKernel, kernel);
	state->failure = CL_MEM_OBJECT_ALLOCATION_FAILURE;
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);
	CHECK_EQUAL(state->alive, 2);
	state->failure = 0;
	CHECK_EQUAL(cloned_buffer(kernel), kept);
	CHECK_REFUSED(CL_INVALID_KERNEL, clCloneKernel, NULL);

	// No real driver accepts this index, and it is not recorded.
	set(kernel, 1u << 31, kept);
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);
	CHECK_OK(clReleaseKernel(kernel));
	churn(1);
}

static void unread_value(void)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK_OK(mprotect(pages + 2 * page, page, PROT_NONE));
	cl_kernel kernel = new_kernel();
	CHECK_OK(clSetKernelArg(kernel, 1, 16, pages + page - 8));
	cloned_buffer(kernel);
	CHECK_OK(clSetKernelArg(kernel, 1, 16, pages + 2 * page - 8));
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);
}

// A value that cannot be recorded still reaches the driver, but the kernel can no longer be cloned.
static void shortage(void)
{
	static char large[8 << 20];
	cl_kernel kernel = new_kernel();
	CHECK_OK(clSetKernelArg(kernel, 1, 1, large));
	memory_is_short = true;
	CHECK_OK(clSetKernelArg(kernel, 1, sizeof large, large));
	memory_is_short = false;
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);

	kernel = new_kernel();
	CHECK_OK(clSetKernelArg(kernel, 1, sizeof large, large));
	memory_is_short = true;
	CHECK_REFUSED(CL_OUT_OF_HOST_MEMORY, clCloneKernel, kernel);
	CHECK_EQUAL(state->alive, 2);
}

static void unseen_objects(void)
{
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, new_unseen());

	cl_kernel kernel = new_kernel();
	cl_mem imported = new_unseen();
	set(kernel, 0, imported);
	CHECK_OK(clReleaseMemObject(new_unseen()));
	CHECK_EQUAL(cloned_buffer(kernel), imported);
	CHECK_OK(clReleaseMemObject(imported));
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);
	for (int i = 0; i < 1000; i++) CHECK_OK(clReleaseMemObject(new_unseen()));
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);
}

static void device_queue(void)
{
	cl_kernel kernel = new_kernel();
	const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
	cl_command_queue queue = CREATE(clCreateCommandQueueWithProperties, context, device, on_device);
	set(kernel, 0, queue);
	CHECK_EQUAL(cloned_buffer(kernel), queue);
	CHECK_OK(clReleaseCommandQueue(queue));
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);
}

static void extension(void)
{
	cl_kernel kernel = new_kernel();
	CHECK(!look_up("clSetKernelArgThatTheDriverLacks"));
	cloned_buffer(kernel);
	CHECK(strstr(argument, "INTEL") ? clGetExtensionFunctionAddress(argument) : look_up(argument));
	CHECK_REFUSED(CL_INVALID_OPERATION, clCloneKernel, kernel);
	CHECK_EQUAL(state->alive, 1);
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {
		{"loop", loop}, {"released-program", released_program}, {"release-during-clone", release_during_clone}, {"threads", threads},
		{"failure", failure}, {"shortage", shortage}, {"unseen-objects", unseen_objects}, {"device-queue", device_queue}, {"extension", extension},
		{"unread-value", unread_value},
	};
	CHECK(argc >= 2);
	argument = argv[2];
	open_device();
	CHECK(state = look_up("kernelsState"));
	program = new_program();
	state->alive = 0;
	run_case(cases, COUNT(cases), argv[1]);
	return 0;
}
