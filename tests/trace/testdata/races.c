// Programs whose commands race, and one that orders the same commands in each way that the host can.
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static cl_command_queue other;

static void set_up_both(void)
{
	set_up(0);
	CHECK(other = clCreateCommandQueue(context, device, 0, NULL));
}

static void tear_down_both(void)
{
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseCommandQueue(other));
	tear_down();
}

static __attribute__((noinline)) void *download(void *unused)
{
	CHECK_OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, BUFFER_SIZE, host, 0, NULL, NULL)); // @download
	return unused;
}

static void download_on_a_thread(void)
{
	pthread_t thread;
	CHECK_OK(pthread_create(&thread, NULL, download, NULL));
	CHECK_OK(pthread_join(thread, NULL));
}

SCENARIO_FUNCTION no_event(void)
{
	set_up_both();
	CHECK_OK(clEnqueueNDRangeKernel(queue, quick, 1, NULL, &(size_t){QUICK_ITEMS}, NULL, 0, NULL, NULL)); // @launch
	CHECK_OK(clFlush(queue));
	download_on_a_thread();
	tear_down_both();
}

static void CL_CALLBACK raise_flag(cl_event event, cl_int status, void *flag)
{
	*(atomic_int *)flag = event && status == CL_COMPLETE;
}

SCENARIO_FUNCTION ordered(void)
{
	set_up_both();
	static atomic_int has_ended;
	cl_event event;
	launch(queue, quick, NULL, &event);
	CHECK_OK(clSetEventCallback(event, CL_COMPLETE, raise_flag, &has_ended));
	CHECK_OK(clFlush(queue));
	CHECK_OK(clReleaseEvent(event));
	while (!has_ended) sched_yield();
	download_on_a_thread();

	launch(queue, quick, NULL, &event);
	CHECK_OK(clFlush(queue));
	for (cl_int status = CL_QUEUED; status != CL_COMPLETE; sched_yield())
		CHECK_OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
	CHECK_OK(clReleaseEvent(event));
	download(NULL);

	const char *source = "kernel void k(const global uint *a /* , global uint *b */) {}";
	const cl_program reading = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	CHECK_OK(clBuildProgram(reading, 0, NULL, "", NULL, NULL));
	const cl_kernel reader = clCreateKernel(reading, "k", NULL);
	CHECK_OK(clSetKernelArg(reader, 0, sizeof buffer, &buffer));
	launch(queue, reader, NULL, NULL);
	download(NULL);
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseKernel(reader));
	CHECK_OK(clReleaseProgram(reading));
	tear_down_both();
}

SCENARIO_FUNCTION reuses_host_memory(void)
{
	set_up(0);
	for (int i = 0; i < 3; i++) {
		host[0] = i > 0;
		CHECK_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 64 * i, 64, host, 0, NULL, NULL)); // @upload
	}
	CHECK_OK(clFinish(queue));
	tear_down();
}

SCENARIO_FUNCTION stays_mapped(void)
{
	set_up(0);
	CHECK(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, BUFFER_SIZE, 0, NULL, NULL, NULL)); // @map
	launch(queue, quick, NULL, NULL);
	CHECK_OK(clFinish(queue));
	tear_down();
}

MAIN(SCENARIO(no_event), SCENARIO(ordered), SCENARIO(reuses_host_memory), SCENARIO(stays_mapped))
