// Callbacks run on any thread and at any time, so what they see is printed when their walk ends.
#include "differential.h"

struct callback {
	const char *name;
	transcript transcript;
	atomic_int calls;
	// What an event's callback does. It owns a reference to each object that it uses.
	bool queries, releases_event;
	cl_mem buffer;          // is released
	cl_command_queue queue; // takes a write to the buffer first
};

// A callback is never freed, so that a second call aborts instead of corrupting the heap.
callback *new_callback(walk *w, const char *name)
{
	callback *c = calloc(1, sizeof *c);
	c->name = name;
	open_transcript(&c->transcript);
	return w->callbacks[w->callback_count++] = c;
}

static FILE *enter(callback *c)
{
	if (c->calls) abort();
	FILE *outer = output;
	output = c->transcript.file;
	return outer;
}

static void leave(callback *c, FILE *outer)
{
	output = outer;
	c->calls++;
}

void await_callback(callback *c)
{
	for (unsigned tries = 0; !c->calls;) keep_waiting(&tries, c->name);
}

void print_callback(callback *c)
{
	await_callback(c);
	print_transcript(&c->transcript, c->name);
	if (!c->queue) return;
	CALL(clFinish, c->queue);
	drop_queue(c->queue);
}

void CL_CALLBACK on_event(cl_event event, cl_int status, void *data)
{
	callback *c = data;
	FILE *outer = enter(c);
	say("status %d", status);
	if (c->queries) {
		say_event(event);
		say_times(event);
	}
	if (c->queue) CALL(clEnqueueWriteBuffer, c->queue, c->buffer, CL_FALSE, 0, BYTES, pattern, 0, NULL, NULL);
	if (c->buffer) CALL(clReleaseMemObject, c->buffer);
	if (c->releases_event) CALL(clReleaseEvent, event);
	leave(c, outer);
}

void CL_CALLBACK on_program(cl_program program, void *c)
{
	FILE *outer = enter(c);
	if (program) CALL(clReleaseProgram, program);
	leave(c, outer);
}

static void CL_CALLBACK on_buffer_gone(cl_mem memory, void *c)
{
	(void)memory;
	leave(c, enter(c));
}

static void CL_CALLBACK on_context_gone(cl_context context, void *c)
{
	(void)context;
	leave(c, enter(c));
}

void watch_context(walk *w)
{
	if (may("context_destructor")) CALL(clSetContextDestructorCallback, w->context, on_context_gone, new_callback(w, "context destructor"));
}

static buffer *any_buffer_for_callback(walk *w)
{
	buffer *b = any_buffer_with_event(w);
	return b && (may("callback_on_ended_command") || !has_ended(b->event)) ? b : NULL;
}

void set_event_callback(walk *w)
{
	buffer *b = any_buffer_for_callback(w);
	if (!b) return;
	callback *c = new_callback(w, "event callback");
	c->queries = one_in(w, 2) && may("query_in_callback");
	c->releases_event = c->queries || one_in(w, 2);
	if (c->releases_event) CALL(clRetainEvent, b->event);
	if (one_in(w, 2)) c->buffer = new_buffer(w);
	if (c->buffer && one_in(w, 2)) c->queue = new_queue(w).handle;
	CALL(clSetEventCallback, b->event, CL_COMPLETE, on_event, c);
	if (!one_in(w, 3)) return;
	open_gate(w);
	if (b->queue) flush(w, b->queue->handle);
	await_callback(c);
}

// Drivers differ on the status that they pass for an earlier stage, so only the call itself is noted.
static void CL_CALLBACK on_stage(cl_event event, cl_int status, void *c)
{
	(void)event, (void)status;
	leave(c, enter(c));
}

void set_stage_callback(walk *w)
{
	buffer *b = any_buffer_for_callback(w);
	if (b) CALL(clSetEventCallback, b->event, one_in(w, 2) ? CL_SUBMITTED : CL_RUNNING, on_stage, new_callback(w, "stage callback"));
}

void set_destructor(walk *w)
{
	CALL(clSetMemObjectDestructorCallback, any_buffer(w)->handle, on_buffer_gone, new_callback(w, "destructor"));
}

// Writes to memory in one of several ways. Returns an event that the caller must release, or NULL.
static cl_event use_buffer(walk *w, cl_command_queue q, cl_mem memory)
{
	cl_event event = NULL;
	if (w->program && one_in(w, 3)) {
		cl_kernel kernel = MAKE(clCreateKernel, w->program, "stir");
		launch_without_event(q, kernel, memory);
		CALL(clReleaseKernel, kernel);
	} else if (one_in(w, 3)) {
		cl_mem part = MAKE(clCreateSubBuffer, memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &((cl_buffer_region){0, BYTES / 2}));
		CALL(clEnqueueWriteBuffer, q, part, CL_FALSE, 0, BYTES / 2, pattern, 0, NULL, NULL);
		CALL(clReleaseMemObject, part);
	} else {
		CALL(clEnqueueWriteBuffer, q, memory, CL_FALSE, 0, BYTES, pattern, 0, NULL, one_in(w, 2) ? &event : NULL);
	}
	return event;
}

// A program that lent the driver its memory learns in this way that it may free it. It makes no call while it waits.
void await_destructor(walk *w)
{
	cl_command_queue q = new_queue(w).handle;
	cl_mem memory = new_buffer(w);
	callback *c = new_callback(w, "awaited destructor");
	bool is_set_first = one_in(w, 2), queue_goes_first = one_in(w, 2), buffer_goes_first = one_in(w, 2);
	if (is_set_first) CALL(clSetMemObjectDestructorCallback, memory, on_buffer_gone, c);
	cl_event event = use_buffer(w, q, memory);
	if (!is_set_first) CALL(clSetMemObjectDestructorCallback, memory, on_buffer_gone, c);
	if (buffer_goes_first) CALL(clReleaseMemObject, memory);
	// A later command may keep the buffer through its wait list.
	if (event && one_in(w, 2)) CALL(clEnqueueMarkerWithWaitList, q, 1, &event, NULL);
	if (event) CALL(clReleaseEvent, event);
	CALL(clFlush, q);
	if (queue_goes_first) drop_queue(q);
	if (!buffer_goes_first) CALL(clReleaseMemObject, memory);
	await_callback(c);
	if (!queue_goes_first) drop_queue(q);
}
