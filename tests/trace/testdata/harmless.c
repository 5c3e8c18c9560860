// Programs for the driver of strict.c. Each prints what could tell it that it is traced.
// The report should have times for every launch of "slow", and for no launch of "quick".
#include <setjmp.h>

#include "work.h"

// Khronos's headers declare this only on request.
cl_int CL_API_CALL clSetCommandQueueProperty(cl_command_queue, cl_command_queue_properties, cl_bool, cl_command_queue_properties *);

static cl_command_queue new_queue(cl_command_queue_properties bits) { return clCreateCommandQueue(context, device, bits, NULL); }

// The release runs this command, so the program never learns that it has ended.
static void abandon(cl_command_queue on)
{
	launch(on, quick, NULL, NULL);
	CHECK_OK(clReleaseCommandQueue(on));
}

SCENARIO_FUNCTION waits_in_order(void)
{
	set_up(0);
	const cl_command_queue other = new_queue(0);
	cl_event event;
	cl_int status;
	launch(other, quick, NULL, NULL);
	for (int i = 0; i < 200; i++) launch(queue, slow, NULL, i == 99 ? &event : NULL);
	CHECK_OK(clWaitForEvents(1, &event));
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL));
	launch(queue, slow, NULL, NULL);
	CHECK_OK(clFinish(queue));
	launch(queue, slow, NULL, NULL);
	launch(queue, slow, NULL, &event);
	CHECK_OK(clFlush(queue));
	CHECK_OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
	abandon(other);
	abandon(queue);
}

// Only the last queue is waited for. One variable is both the wait list and the new event.
SCENARIO_FUNCTION waits_across_queues(void)
{
	set_up(0);
	const cl_command_queue queues[] = {new_queue(0), new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), queue};
	cl_event event;
	launch(queues[0], slow, NULL, NULL);
	launch(queues[0], slow, NULL, &event);
	launch(queues[1], quick, NULL, NULL);
	CHECK_OK(clEnqueueNDRangeKernel(queues[1], slow, 1, NULL, &(size_t){1}, NULL, 1, &event, &event));
	launch(queue, slow, event, NULL);
	CHECK_OK(clFinish(queue));
	for (int i = 0; i < 3; i++) abandon(queues[i]);
}

SCENARIO_FUNCTION waits_out_of_order(void)
{
	set_up(0);
	for (int way = 0; way < 3; way++) {
		const cl_command_queue on = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
		cl_event event;
		launch(on, slow, NULL, NULL);
		CHECK_OK(way == 0 ? clEnqueueBarrier(on) : way == 1 ? clEnqueueBarrierWithWaitList(on, 0, NULL, NULL) : clEnqueueMarkerWithWaitList(on, 0, NULL, &event));
		launch(on, quick, NULL, NULL);
		CHECK_OK(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, 4, host, way == 2, way == 2 ? &event : NULL, NULL));
		abandon(on);
	}
}

static void CL_CALLBACK enqueue_and_wait(cl_event event, cl_int status, void *text)
{
	printf("%s %d\n", (const char *)text, status);
	CHECK_OK(clWaitForEvents(1, &event));
	CHECK_OK(clReleaseEvent(event));
	launch(queue, quick, NULL, NULL);
}

SCENARIO_FUNCTION waits_by_callback(void)
{
	set_up(0);
	cl_event event;
	launch(queue, slow, NULL, NULL);
	launch(queue, slow, NULL, &event);
	CHECK_OK(clSetEventCallback(event, CL_COMPLETE, enqueue_and_wait, "called with"));
	CHECK_OK(clFlush(queue));
	abandon(queue);
}

static jmp_buf outside;

static void CL_CALLBACK jump(cl_program built, void *unused)
{
	(void)built, (void)unused;
	longjmp(outside, 1);
}

SCENARIO_FUNCTION jumps_out_of_a_callback(void)
{
	set_up(0);
	if (!setjmp(outside)) clBuildProgram(clCreateProgramWithSource(context, 1, (const char *[]){""}, NULL, NULL), 0, NULL, NULL, jump, NULL);
	launch(queue, slow, NULL, NULL);
	CHECK_OK(clFinish(queue));
}

SCENARIO_FUNCTION writes_blocking(void)
{
	set_up(0);
	for (int i = 0; i < 5; i++) launch(queue, slow, NULL, NULL);
	CHECK_OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL));
	CHECK_OK(clFinish(queue));
}

// The argument is the number of commands. They are flushed one by one if there is a second argument.
SCENARIO_FUNCTION overflows(void)
{
	set_up(0);
	for (int i = atoi(arguments[0]); i > 0; i--) {
		launch(queue, slow, NULL, NULL);
		if (arguments[1] && i % 1000 == 1) CHECK_OK(clFlush(queue));
	}
	CHECK_OK(clFinish(queue));
}

// Returns a released buffer whose last command has ended, unknown to the program.
static cl_mem use_and_release(size_t size, clmux_mem_destructor_callback destructor)
{
	const cl_mem memory = clCreateBuffer(context, 0, size, NULL, NULL);
	if (destructor) CHECK_OK(clSetMemObjectDestructorCallback(memory, destructor, NULL));
	CHECK_OK(clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, 4, host, 0, NULL, NULL));
	CHECK_OK(clFlush(queue));
	CHECK_OK(clRetainMemObject(memory));
	CHECK_OK(clReleaseMemObject(memory));
	CHECK_OK(clReleaseMemObject(memory));
	return memory;
}

// The driver's objects have their reference count in their second word, and are never freed.
static bool is_alive(const void *object) { return *(const cl_uint *)((void *const *)object + 1) != 0; }

SCENARIO_FUNCTION releases_buffers(void)
{
	set_up(0);
	cl_mem released[20];
	int kept = 0;
	launch(queue, quick, NULL, NULL);
	for (int i = 0; i < 20; i++) released[i] = use_and_release(16 << 20, NULL);
	for (int i = 0; i < 20; i++) kept += is_alive(released[i]);
	printf("at most 64 MiB are kept: %d\n", kept <= 4);
	launch(queue, slow, NULL, NULL);
	use_and_release(16 << 20, NULL);
	CHECK_OK(clFinish(queue));
	printf("after a wait: %d\n", is_alive(released[19]));
}

static void CL_CALLBACK say_destroyed(cl_mem memory, void *unused)
{
	(void)memory, (void)unused;
	puts("destroyed");
}

SCENARIO_FUNCTION awaits_destructors(void)
{
	set_up(0);
	use_and_release(4, say_destroyed);
	puts("released a buffer");

	// Once that destructor has run, a small temporary buffer costs no time again.
	launch(queue, slow, NULL, NULL);
	use_and_release(4, NULL);
	CHECK_OK(clFinish(queue));

	const cl_mem memory = clCreateBuffer(context, 0, 4, NULL, NULL);
	cl_event event;
	CHECK_OK(clSetMemObjectDestructorCallback(memory, say_destroyed, NULL));
	CHECK_OK(clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, 4, host, 0, NULL, &event));
	CHECK_OK(clReleaseMemObject(memory));
	launch(queue, quick, event, NULL);
	CHECK_OK(clReleaseEvent(event));
	CHECK_OK(clFlush(queue));
	puts("released its event");

	launch(queue, quick, NULL, NULL);
	CHECK_OK(clFlush(queue));
	CHECK_OK(clSetProgramReleaseCallback(program, (clmux_program_callback)say_destroyed, NULL));
	CHECK_OK(clReleaseProgram(program));
	CHECK_OK(clReleaseKernel(slow));
	CHECK_OK(clReleaseKernel(quick));
	puts("released a program");
}

// A parent lives as long as the program holds it or a sub-buffer, so no time is lost until then.
SCENARIO_FUNCTION releases_sub_buffers(void)
{
	set_up(0);
	const cl_mem parent = clCreateBuffer(context, 0, 100 << 20, NULL, NULL);
	cl_mem views[2];
	cl_event event;
	for (int i = 0; i < 2; i++) CHECK(views[i] = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL));
	CHECK_OK(clSetMemObjectDestructorCallback(parent, say_destroyed, NULL));
	launch(queue, slow, NULL, &event);
	CHECK_OK(clReleaseMemObject(views[0]));
	CHECK_OK(clReleaseMemObject(parent));
	launch(queue, slow, event, NULL);
	CHECK_OK(clFinish(queue));
	CHECK_OK(clEnqueueWriteBuffer(queue, views[1], CL_FALSE, 0, 4, host, 0, NULL, NULL));
	CHECK_OK(clFlush(queue));
	CHECK_OK(clReleaseMemObject(views[1]));
	puts("released");
}

SCENARIO_FUNCTION rebuilds(void)
{
	set_up(0);
	launch(queue, slow, NULL, NULL);
	CHECK_OK(clBuildProgram(clCreateProgramWithSource(context, 1, (const char *[]){""}, NULL, NULL), 0, NULL, NULL, NULL, NULL));
	CHECK_OK(clFinish(queue));
	launch(queue, quick, NULL, NULL);
	CHECK_OK(clFlush(queue));
	CHECK_OK(clReleaseKernel(slow));
	CHECK_OK(clReleaseKernel(quick));
	printf("rebuilt: %d\n", clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

SCENARIO_FUNCTION counts_references(void)
{
	set_up(0);
	cl_uint counts[3];
	cl_event event;
	CHECK_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, host, 0, NULL, &event));
	launch(queue, quick, event, NULL);
	CHECK_OK(clFlush(queue));
	CHECK_OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof *counts, &counts[0], NULL));
	CHECK_OK(clReleaseEvent(event));
	CHECK_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, host, 0, NULL, NULL));
	CHECK_OK(clFlush(queue));
	CHECK_OK(clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof *counts, &counts[1], NULL));
	launch(queue, quick, NULL, NULL);
	CHECK_OK(clFlush(queue));
	CHECK_OK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof *counts, &counts[2], NULL));
	printf("references: %u %u %u\n", counts[0], counts[1], counts[2]);
}

static cl_kernel doomed;

static void CL_CALLBACK say_refused(const char *text, const void *data, size_t size, void *unused)
{
	(void)data, (void)size, (void)unused;
	puts(text);
	if (doomed) CHECK_OK(clReleaseKernel(doomed));
}

SCENARIO_FUNCTION hears_errors(void)
{
	set_up(0);
	cl_int status;
	context = clCreateContext(NULL, 1, &device, say_refused, NULL, NULL);
	queue = new_queue(0);
	clCreateCommandQueue(context, device, 1 << 20, &status);
	const cl_kernel kernel = clCreateKernel(program, "slow", NULL);
	launch(queue, kernel, NULL, NULL);
	CHECK_OK(clFinish(queue));
	for (int i = 0; i < 2; i++, doomed = kernel) {
		printf("%d %d\n", status, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, &(size_t){2}, 0, NULL, NULL));
	}
}

static void CL_CALLBACK release_program(cl_program built, void *unused)
{
	(void)unused;
	cl_uint count;
	CHECK_OK(clGetProgramInfo(built, CL_PROGRAM_REFERENCE_COUNT, sizeof count, &count, NULL));
	printf("references: %u\n", count);
	CHECK_OK(clReleaseProgram(built));
}

SCENARIO_FUNCTION callbacks_release_programs(void)
{
	set_up(0);
	cl_int status;
	const cl_program failing = clCreateProgramWithSource(context, 1, (const char *[]){""}, NULL, NULL);
	printf("build: %d\n", clBuildProgram(failing, 0, NULL, "-fail", release_program, NULL));
	printf("alive: %d\n", is_alive(failing));
	clLinkProgram(context, 0, NULL, NULL, 1, &program, release_program, NULL, &status);
	printf("link: %d\n", status);
}

SCENARIO_FUNCTION uses_the_queue_extension(void)
{
	set_up(0);
	cl_platform_id platform;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	const clmux_clCreateCommandQueueWithProperties_fn create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandQueueWithPropertiesKHR");
	cl_int status;
	cl_command_queue_properties bits;
	create(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 1 << 20, 0}, &status);
	printf("a bad queue: %d\n", status);
	CHECK(queue = create(context, device, (cl_queue_properties[]){0x7777, 1, 0}, &status));
	size_t size;
	CHECK_OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
	CHECK_OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
	printf("a good queue: %d, with bits %d and a list of %d bytes\n", status, (int)bits, (int)size);
	launch(queue, slow, NULL, NULL);
	CHECK_OK(clFinish(queue));
}

SCENARIO_FUNCTION asks_for_times(void)
{
	set_up(0);
	cl_event event;
	cl_ulong time;
	launch(queue, slow, NULL, &event);
	CHECK_OK(clFinish(queue));
	printf("times: %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
}

SCENARIO_FUNCTION changes_properties(void)
{
	set_up(0);
	for (int enables = 0; enables < 2; enables++) {
		const cl_command_queue changed = new_queue(0);
		cl_command_queue_properties before, after;
		CHECK_OK(clSetCommandQueueProperty(changed, CL_QUEUE_PROFILING_ENABLE, enables, &before));
		CHECK_OK(clGetCommandQueueInfo(changed, CL_QUEUE_PROPERTIES, sizeof after, &after, NULL));
		printf("%d to %d\n", (int)before, (int)after);
	}
}

MAIN(SCENARIO(changes_properties), SCENARIO(releases_sub_buffers),
     SCENARIO(waits_in_order), SCENARIO(waits_across_queues), SCENARIO(waits_out_of_order), SCENARIO(waits_by_callback), SCENARIO(jumps_out_of_a_callback),
     SCENARIO(writes_blocking), SCENARIO(overflows), SCENARIO(releases_buffers), SCENARIO(awaits_destructors), SCENARIO(rebuilds), SCENARIO(counts_references),
     SCENARIO(hears_errors), SCENARIO(callbacks_release_programs), SCENARIO(uses_the_queue_extension), SCENARIO(asks_for_times))
