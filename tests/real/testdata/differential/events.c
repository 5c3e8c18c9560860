// Sets user events, and waits for and releases the events of commands.
#include "differential.h"

// Returns NULL if there is none.
buffer *any_buffer_with_event(walk *w)
{
	unsigned first = below(w, BUFFERS);
	for (unsigned i = 0; i < BUFFERS; i++)
		if (w->buffers[(first + i) % BUFFERS].event) return &w->buffers[(first + i) % BUFFERS];
	return NULL;
}

// Every operation that may block calls this first.
void open_gate(walk *w)
{
	if (!w->gate) return;
	CALL(clSetUserEventStatus, w->gate, CL_COMPLETE);
	CALL(clReleaseEvent, w->gate);
	w->gate = NULL;
	for (buffer *b = w->buffers; b < w->buffers + BUFFERS; b++) b->is_gated = false;
}

void toggle_gate(walk *w)
{
	if (w->gate) open_gate(w);
	else w->gate = MAKE(clCreateUserEvent, w->context);
}

void wait_for_event(walk *w)
{
	buffer *b = any_buffer_with_event(w);
	if (!b) return;
	open_gate(w);
	CALL(clWaitForEvents, 1, &b->event);
	b->queue = NULL;
	say_event(b->event);
	say_times(b->event);
}

void wait_for_all_events(walk *w)
{
	cl_event events[BUFFERS];
	cl_uint count = 0;
	open_gate(w);
	for (buffer *b = w->buffers; b < w->buffers + BUFFERS; b++)
		if (b->event) events[count++] = b->event;
	if (count) CALL(clWaitForEvents, count, events);
}

bool has_ended(cl_event event)
{
	cl_int status;
	return clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) || status <= CL_COMPLETE;
}

void poll_event(walk *w)
{
	buffer *b = any_buffer_with_event(w);
	if (!b || (!b->queue && !may("poll_without_queue"))) return;
	open_gate(w);
	if (b->queue) flush(w, b->queue->handle);
	AWAIT(has_ended(b->event));
	say_event(b->event);
	say_times(b->event);
}

// Without its queue, only the event can order the buffer's next command.
void release_event(walk *w)
{
	buffer *b = any_buffer_with_event(w);
	if (!b || !b->queue) return;
	CALL(clReleaseEvent, b->event);
	b->event = NULL;
	b->is_gated = false;
}

// OpenCL leaves a context's state to the driver after a command has failed, so this has one of its own.
void fail_user_event(walk *w)
{
	cl_context walks_context = w->context;
	w->context = MAKE(clCreateContext, NULL, 1, &device, say_context_error, NULL);
	cl_command_queue q = may("fail_out_of_order") ? new_queue(w).handle : MAKE(clCreateCommandQueue, w->context, device, 0);
	cl_mem memory = new_buffer(w);
	cl_event doomed = MAKE(clCreateUserEvent, w->context), event = NULL;
	bool wants_event = one_in(w, 2);
	CALL(clEnqueueWriteBuffer, q, memory, CL_FALSE, 0, BYTES, pattern, 1, &doomed, wants_event ? &event : NULL);
	if (event && one_in(w, 2) && may("callback_on_failed_command")) CALL(clSetEventCallback, event, CL_COMPLETE, on_event, new_callback(w, "failed command"));
	if (one_in(w, 2) && may("flush_while_gated")) CALL(clFlush, q);
	CALL(clSetUserEventStatus, doomed, CL_OUT_OF_RESOURCES);
	if (event) {
		CALL(clWaitForEvents, 1, &event);
		say_event(event);
		say_times(event);
		CALL(clReleaseEvent, event);
	}
	CALL(clFinish, q);
	CALL(clReleaseEvent, doomed);
	CALL(clReleaseMemObject, memory);
	drop_queue(q);
	CALL(clReleaseContext, w->context);
	w->context = walks_context;
}
