// What the programs share. They run on the lazy driver and on real ones.
#include <pthread.h>
#include <stdbool.h>

#include "check.h"

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_mem buffer;

static void start(void)
{
	cl_int error;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	CHECK_OK(error);
	buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 1, &(char){1}, &error);
	CHECK_OK(error);
}

// Makes a queue with the properties if the driver has them, and else without.
static cl_command_queue new_queue(cl_command_queue_properties properties)
{
	cl_command_queue queue = clCreateCommandQueue(context, device, properties, NULL) ?: clCreateCommandQueue(context, device, 0, NULL);
	CHECK(queue);
	return queue;
}

static cl_event new_user_event(void)
{
	cl_event event = clCreateUserEvent(context, NULL);
	CHECK(event);
	return event;
}

static void set_and_release(cl_event event)
{
	CHECK_OK(clSetUserEventStatus(event, CL_COMPLETE));
	CHECK_OK(clReleaseEvent(event));
}

static void finish_and_release(cl_command_queue queue)
{
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseCommandQueue(queue));
}

// Enqueues a read that does not block, and returns whether it has run. The byte at ran becomes 1 when it does.
static bool read_into(char *ran, cl_command_queue queue, cl_uint count, const cl_event *list, cl_event *event)
{
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 1, ran, count, count ? list : NULL, event));
	return *(volatile char *)ran;
}
