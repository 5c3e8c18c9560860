// Programs for any driver, on Linux and Windows.
#include "work.h"

SCENARIO_FUNCTION clean(void)
{
	set_up(0);
	CHECK_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BUFFER_SIZE, host, 0, NULL, NULL));
	for (int i = 0; i < 3; i++) launch(queue, slow, NULL, NULL);
	for (int i = 0; i < 5; i++) {
		cl_event event;
		launch(queue, quick, NULL, &event);
		CHECK_OK(clRetainEvent(event));
		CHECK_OK(clReleaseEvent(event));
		CHECK_OK(clReleaseEvent(event));
	}
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1024, host, 0, NULL, NULL));
	tear_down();
}

// Prints the nanoseconds that each kernel took in all, by its own events.
SCENARIO_FUNCTION profiled(void)
{
	set_up(CL_QUEUE_PROFILING_ENABLE);
	cl_ulong totals[2] = {0};
	for (int i = 0; i < 20; i++) {
		cl_event event;
		cl_ulong start, end;
		launch(queue, i % 2 ? quick : slow, NULL, &event);
		CHECK_OK(clWaitForEvents(1, &event));
		CHECK_OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
		CHECK_OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
		CHECK_OK(clReleaseEvent(event));
		totals[i % 2] += end - start;
	}
	printf("slow %lu\nquick %lu\n", (unsigned long)totals[0], (unsigned long)totals[1]);
	tear_down();
}

// More commands are pending than the recorder tracks. If the recorder waited for one during an enqueue, this would
// hang.
SCENARIO_FUNCTION backlog(void)
{
	set_up(0);
	const cl_event gate = clCreateUserEvent(context, NULL);
	for (int i = 0; i < 5000; i++) launch(queue, quick, i ? NULL : gate, NULL);
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clReleaseEvent(gate));
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL));
	tear_down();
}

// A queue is released while its commands are pending, and a command on another queue waits for them.
SCENARIO_FUNCTION abandoned_queue(void)
{
	set_up(0);
	const cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
	cl_event gate = clCreateUserEvent(context, NULL), last;
	launch(other, slow, gate, NULL);
	launch(other, slow, NULL, &last);
	CHECK_OK(clReleaseCommandQueue(other));
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 1, &last, NULL));
	CHECK_OK(clReleaseEvent(gate));
	CHECK_OK(clReleaseEvent(last));
	tear_down();
}

SCENARIO_FUNCTION leaks(void)
{
	set_up(0);
	for (volatile int i = 0; i < 3; i++) CHECK(clCreateBuffer(context, 0, 1 << 20, NULL, NULL)); // @buffers
	cl_event event;
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, &event)); // @event
	const cl_kernel kernel = clCreateKernel(program, "quick", NULL); // @kernel
	CHECK_OK(clRetainKernel(kernel));
	CHECK_OK(clReleaseKernel(kernel));
	tear_down();
}

// A pending command keeps the buffer alive, so that using it after the release does not crash.
SCENARIO_FUNCTION use_after_release(void)
{
	set_up(0);
	const cl_mem gone = clCreateBuffer(context, 0, BUFFER_SIZE, NULL, NULL);
	const cl_event gate = clCreateUserEvent(context, NULL);
	CHECK_OK(clEnqueueWriteBuffer(queue, gone, CL_FALSE, 0, 4, host, 1, &gate, NULL));
	CHECK_OK(clSetKernelArg(quick, 0, sizeof gone, &gone));
	CHECK_OK(clReleaseMemObject(gone)); // @release
	clEnqueueReadBuffer(queue, gone, CL_FALSE, 0, 4, host, 0, NULL, NULL); // @use
	clEnqueueNDRangeKernel(queue, quick, 1, NULL, &(size_t){QUICK_ITEMS}, NULL, 0, NULL, NULL); // @launch
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clReleaseEvent(gate));
	CHECK_OK(clFinish(queue));
	tear_down();
}

// A context that a query hands back may be used, although the program has released its own reference.
SCENARIO_FUNCTION borrows(void)
{
	set_up(0);
	CHECK_OK(clReleaseContext(context));
	CHECK_OK(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
	CHECK_OK(clReleaseMemObject(clCreateBuffer(context, 0, 4, NULL, NULL)));
	CHECK_OK(clReleaseKernel(slow));
	CHECK_OK(clReleaseKernel(quick));
	CHECK_OK(clReleaseProgram(program));
	CHECK_OK(clReleaseMemObject(buffer));
	CHECK_OK(clReleaseCommandQueue(queue));
}

SCENARIO_FUNCTION crash(void)
{
	set_up(0);
	clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4096, (void *)16, NULL); // @crash
	CHECK(false);
}

SCENARIO_FUNCTION hang(void)
{
	set_up(0);
	launch(queue, slow, clCreateUserEvent(context, NULL), NULL);
	clFinish(queue); // @hang
	CHECK(false);
}

// The fake driver accepts any kernel name.
SCENARIO_FUNCTION strange_names(void)
{
	set_up(0);
	const cl_kernel strange = clCreateKernel(program, "a\x1b[2J\"\n\xff\xc2\x9b%s", NULL);
	launch(queue, strange, NULL, NULL);
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseKernel(strange));
	tear_down();
}

// The argument is the number of calls.
SCENARIO_FUNCTION many_calls(void)
{
	set_up(0);
	for (int i = atoi(arguments[0]); i > 0; i--) CHECK_OK(clSetKernelArg(quick, 0, sizeof buffer, &buffer));
	tear_down();
	puts("finished");
}

#define SHOW(function, object, name, type)                                             \
	do {                                                                           \
		type value = 0;                                                        \
		const cl_int status = function(object, name, sizeof value, &value, NULL); \
		printf("%s: %d, %lu\n", #name, status, (unsigned long)value);          \
	} while (0)

// An event's reference count is read only while it is stable: before its command can run, and after the driver has
// released it.
static void describe(cl_command_queue made)
{
	cl_queue_properties list[8] = {0};
	size_t size = 99;
	cl_event gate = clCreateUserEvent(context, NULL), event;
	CHECK(made);
	SHOW(clGetCommandQueueInfo, made, CL_QUEUE_PROPERTIES, cl_command_queue_properties);
	SHOW(clGetCommandQueueInfo, made, CL_QUEUE_REFERENCE_COUNT, cl_uint);
	const cl_int status = clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
	printf("list: %d, %d bytes, %x %x %x\n", status, (int)size, (int)list[0], (int)list[1], (int)list[2]);
	printf("into too little: %d\n", clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY, 4, list, NULL));
	printf("marker without an event: %d\n", clEnqueueMarker(made, NULL));
	launch(made, quick, gate, &event);
	SHOW(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT, cl_uint);
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clFinish(made));
	cl_ulong time;
	printf("profiling: %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
	if (arguments[0]) {
		SHOW(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT, cl_uint);
		SHOW(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT, cl_uint);
	}
	CHECK_OK(clReleaseCommandQueue(made));
	printf("profiling later: %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
	CHECK_OK(clReleaseEvent(event));
	CHECK_OK(clReleaseEvent(gate));
}

// Prints everything that could reveal that the program is traced. Given an argument, it prints more reference counts,
// which are repeatable only on a driver without threads.
SCENARIO_FUNCTION looks_around(void)
{
	set_up(0);
	describe(clCreateCommandQueue(context, device, 0, NULL));
	describe(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL));
	describe(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
	describe(clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){0}, NULL));
	describe(clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0}, NULL));
	describe(clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, NULL));
	cl_int status;
	clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){0x7777, 1, 0}, &status);
	printf("an unknown property: %d\n", status);
	tear_down();
}

MAIN(SCENARIO(clean), SCENARIO(profiled), SCENARIO(backlog), SCENARIO(abandoned_queue), SCENARIO(leaks), SCENARIO(use_after_release),
     SCENARIO(borrows), SCENARIO(crash), SCENARIO(hang), SCENARIO(strange_names), SCENARIO(many_calls), SCENARIO(looks_around))
