// Makes, waits for and releases queues.
#include "differential.h"

enum { OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, PROFILING = CL_QUEUE_PROFILING_ENABLE };

static void *extension(const char *name) { return clGetExtensionFunctionAddressForPlatform(platform, name); }

static cl_command_queue create_from_list(walk *w, cl_device_id on, const cl_queue_properties *list)
{
	__typeof__(&clCreateCommandQueueWithProperties) clCreateCommandQueueWithPropertiesKHR = extension("clCreateCommandQueueWithPropertiesKHR");
	if (one_in(w, 2) && clCreateCommandQueueWithPropertiesKHR) return MAKE(clCreateCommandQueueWithPropertiesKHR, w->context, on, list);
	return MAKE(clCreateCommandQueueWithProperties, w->context, on, list);
}

static cl_command_queue create(walk *w, cl_device_id on, cl_command_queue_properties bits)
{
	say("queue properties %#x", (unsigned)bits);
	if (one_in(w, 3)) return MAKE(clCreateCommandQueue, w->context, on, bits);
	if (!bits && one_in(w, 3)) return create_from_list(w, on, NULL);
	if (!bits && one_in(w, 2)) return create_from_list(w, on, (cl_queue_properties[]){0});
	return create_from_list(w, on, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, bits, 0});
}

queue new_queue(walk *w)
{
	cl_command_queue_properties bits = one_in(w, 3) ? PROFILING : 0;
	cl_command_queue out_of_order = one_in(w, 3) ? create(w, device, bits | OUT_OF_ORDER) : NULL;
	return (queue){.handle = out_of_order ? out_of_order : create(w, device, bits), .is_in_order = !out_of_order};
}

static bool is_out_of_order(cl_command_queue q)
{
	cl_command_queue_properties bits = 0;
	clGetCommandQueueInfo(q, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL);
	return bits & OUT_OF_ORDER;
}

void drop_queue(cl_command_queue q)
{
	if (!may("release_out_of_order_queue") && is_out_of_order(q)) CALL(clFlush, q);
	else CALL(clReleaseCommandQueue, q);
}

queue *any_queue(walk *w)
{
	queue *q = &w->queues[below(w, QUEUES)];
	if (!q->handle) *q = new_queue(w);
	return q;
}

void flush(walk *w, cl_command_queue q)
{
	if (!may("flush_while_gated")) open_gate(w);
	CALL(clFlush, q);
}

void flush_queue(walk *w) { flush(w, any_queue(w)->handle); }

void finish_queue(walk *w)
{
	queue *q = any_queue(w);
	open_gate(w);
	if (!may("finish_flushed_queue")) CALL(clEnqueueMarkerWithWaitList, q->handle, 0, NULL, NULL);
	CALL(clFinish, q->handle);
	for (buffer *b = w->buffers; b < w->buffers + BUFFERS; b++)
		if (b->queue == q) b->queue = NULL;
}

// The queue's commands may still be running, so markers stand in for it.
void release_queue(walk *w, queue *q)
{
	if (!q->handle) return;
	if (!may("flush_while_gated")) open_gate(w);
	for (buffer *b = w->buffers; b < w->buffers + BUFFERS; b++) {
		if (b->queue != q) continue;
		mark_last_command(b);
		b->queue = NULL;
	}
	cl_event *end = &w->queue_ends[w->queue_end_count++];
	CALL(clEnqueueMarkerWithWaitList, q->handle, 0, NULL, end);
	if (q->is_shared) CALL(clFlush, q->handle);
	drop_queue(q->handle);
	*q = (queue){0};
}

void replace_queue(walk *w) { release_queue(w, any_queue(w)); }

// Only OpenCL 1.0 has this function, but some drivers still serve it.
void switch_profiling(walk *w)
{
	cl_command_queue q = new_queue(w).handle;
	cl_command_queue_properties old = 0;
	CALL(clSetCommandQueueProperty, q, one_in(w, 4) ? 0 : PROFILING, one_in(w, 2), &old);
	say("old properties %#x", (unsigned)old);
	say_queue(q);
	cl_event event;
	CALL(clEnqueueMarkerWithWaitList, q, 0, NULL, &event);
	CALL(clWaitForEvents, 1, &event);
	say_times(event);
	CALL(clReleaseEvent, event);
	drop_queue(q);
}

void make_invalid_queue(walk *w)
{
	enum { UNKNOWN_BIT = 1 << 20, UNKNOWN_NAME = 0x7777 };
	static const cl_queue_properties lists[][5] = {
		{UNKNOWN_NAME, 1},
		{CL_QUEUE_PROPERTIES, 0, UNKNOWN_NAME, 1},
		{CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0},
		{CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, PROFILING},
		{CL_QUEUE_PROPERTIES, PROFILING, CL_QUEUE_PROPERTIES, 0},
		{CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE},
		{CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT},
		{CL_QUEUE_SIZE, 1024},
	};
	unsigned kind = below(w, LENGTH(lists) + 2);
	say("kind %u", kind);
	cl_command_queue q = kind < LENGTH(lists)    ? create_from_list(w, device, lists[kind])
			     : kind == LENGTH(lists) ? create(w, device, UNKNOWN_BIT)
						     : create(w, NULL, 0);
	if (!q) return;
	say_queue(q); // Some drivers accept some of these.
	drop_queue(q);
}

// A command buffer runs only on queues with the same properties, so a trace that ends between the two must treat them alike.
void run_command_buffer(walk *w)
{
	// The headers' declarations change with the extension's revision, which these four calls have outlasted.
	void *(*clCreateCommandBufferKHR)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *) = extension("clCreateCommandBufferKHR");
	cl_int (*clFinalizeCommandBufferKHR)(void *) = extension("clFinalizeCommandBufferKHR");
	cl_int (*clEnqueueCommandBufferKHR)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *) = extension("clEnqueueCommandBufferKHR");
	cl_int (*clReleaseCommandBufferKHR)(void *) = extension("clReleaseCommandBufferKHR");
	if (!clCreateCommandBufferKHR) return;

	cl_command_queue_properties bits = one_in(w, 3) ? PROFILING : 0;
	cl_command_queue recording = create(w, device, bits);
	void *commands = MAKE(clCreateCommandBufferKHR, 1, &recording, NULL);
	if (commands) {
		CALL(clFinalizeCommandBufferKHR, commands);
		fill_trace();
		cl_command_queue running = create(w, device, bits);
		CALL(clEnqueueCommandBufferKHR, 1, &running, commands, 0, NULL, NULL);
		CALL(clFinish, running);
		CALL(clReleaseCommandBufferKHR, commands);
		drop_queue(running);
	}
	drop_queue(recording);
}
