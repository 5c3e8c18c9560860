// Prints those answers about objects that do not depend on timing.
#include "differential.h"

// Evaluates to the answer to a query, for an answer of up to 64 bits.
#define ASK(function, object, name, type) ({ type answer_ = 0; CALL(function, object, name, sizeof answer_, &answer_, NULL); answer_; })

// The event must have ended.
void say_event(cl_event event)
{
	say("command type %#x", ASK(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE, cl_command_type));
	say("execution status %d", ASK(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int));
}

// Of the times themselves, only whether the driver wrote them is the same in every run.
void say_times(cl_event event)
{
	for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; name++) {
		cl_ulong time = CL_ULONG_MAX;
		size_t size = 0;
		cl_int status = clGetEventProfilingInfo(event, name, sizeof time, &time, &size);
		say("clGetEventProfilingInfo(%#x) = %d, %s, size %zu", name, status, time == CL_ULONG_MAX ? "no time" : "a time", size);
	}
}

void say_queue(cl_command_queue q)
{
	say("properties %#x", (unsigned)ASK(clGetCommandQueueInfo, q, CL_QUEUE_PROPERTIES, cl_command_queue_properties));
	cl_queue_properties list[8] = {0};
	size_t size = 0;
	if (CALL(clGetCommandQueueInfo, q, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size)) return;
	say("list of %zu bytes", size);
	CALL(clGetCommandQueueInfo, q, CL_QUEUE_PROPERTIES_ARRAY, sizeof *list, list, NULL);
	CALL(clGetCommandQueueInfo, q, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, NULL);
	for (unsigned i = 0; i < size / sizeof *list && i < LENGTH(list); i++) say("%#x", (unsigned)list[i]);
}

void query_queue(walk *w) { say_queue(any_queue(w)->handle); }

void query_gated_event(walk *w)
{
	buffer *b = any_buffer_with_event(w);
	if (!b || !b->is_gated) return;
	say("is pending %d", ASK(clGetEventInfo, b->event, CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int) > CL_RUNNING);
	say_times(b->event);
}

static cl_uint references_to_event(cl_event event)
{
	cl_uint count = 0;
	clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL);
	return count;
}

static cl_uint references_to_buffer(cl_mem memory)
{
	cl_uint count = 0;
	clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
	return count;
}

static void say_references(cl_command_queue q, cl_mem memory, cl_event event)
{
	if (event) say("event references %u", ASK(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT, cl_uint));
	say("buffer references %u", ASK(clGetMemObjectInfo, memory, CL_MEM_REFERENCE_COUNT, cl_uint));
	say("queue references %u", ASK(clGetCommandQueueInfo, q, CL_QUEUE_REFERENCE_COUNT, cl_uint));
}

// Counts are stable on new objects, and while their only command cannot start. A driver's thread may drop its references after a wait has returned.
void count_references(walk *w)
{
	cl_command_queue q = new_queue(w).handle;
	cl_mem memory = new_buffer(w);
	say_references(q, memory, NULL);
	cl_event gate = MAKE(clCreateUserEvent, w->context), event = NULL;
	CALL(clEnqueueWriteBuffer, q, memory, CL_FALSE, 0, BYTES, pattern, 1, &gate, one_in(w, 2) ? &event : NULL);
	if (one_in(w, 2)) say_references(q, memory, event);
	CALL(clSetUserEventStatus, gate, CL_COMPLETE);
	if (one_in(w, 2)) CALL(clFinish, q);
	else CALL(clFlush, q);
	if (event) {
		CALL(clReleaseMemObject, memory); // PoCL's buffers keep their last event.
		AWAIT(references_to_event(event) == 1);
		CALL(clReleaseEvent, event);
	} else {
		AWAIT(references_to_buffer(memory) == 1);
		CALL(clReleaseMemObject, memory);
	}
	AWAIT(references_to_event(gate) == 1);
	CALL(clReleaseEvent, gate);
	drop_queue(q);
}
