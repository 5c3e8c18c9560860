// Calls that every driver should refuse. They use a buffer of their own, since some drivers accept some of them.
#include "differential.h"

typedef struct {
	cl_context context;
	cl_command_queue queue;
	cl_mem buffer;
	cl_program program;
	cl_kernel kernel; // has no arguments yet
	cl_event *event;  // where a command's event goes, or NULL
} objects;

static cl_uint sink[WORDS];
static const size_t all[] = {WORDS, 1, 1, 1};

static void drop_buffer(cl_mem memory)
{
	if (memory) CALL(clReleaseMemObject, memory);
}

static void drop_event(objects o, cl_int status)
{
	if (status == CL_SUCCESS && o.event) CALL(clReleaseEvent, *o.event);
}

#define ENQUEUE(o, function, ...) drop_event(o, CALL(function, __VA_ARGS__, o.event))

static void set_arguments(objects o)
{
	CALL(clSetKernelArg, o.kernel, 0, sizeof o.buffer, &o.buffer);
	CALL(clSetKernelArg, o.kernel, 1, sizeof(cl_uint), pattern);
}

static void empty_buffer(objects o) { drop_buffer(MAKE(clCreateBuffer, o.context, 0, 0, NULL)); }
static void huge_buffer(objects o) { drop_buffer(MAKE(clCreateBuffer, o.context, 0, SIZE_MAX / 2, NULL)); }
static void buffer_without_source(objects o) { drop_buffer(MAKE(clCreateBuffer, o.context, CL_MEM_COPY_HOST_PTR, BYTES, NULL)); }
static void sub_buffer_outside(objects o) { drop_buffer(MAKE(clCreateSubBuffer, o.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &((cl_buffer_region){0, 2 * BYTES}))); }
static void image_without_format(objects o) { drop_buffer(MAKE(clCreateImage2D, o.context, 0, NULL, 4, 4, 0, NULL)); }
static void read_outside(objects o) { ENQUEUE(o, clEnqueueReadBuffer, o.queue, o.buffer, CL_FALSE, BYTES, BYTES, sink, 0, NULL); }
static void read_to_null(objects o) { ENQUEUE(o, clEnqueueReadBuffer, o.queue, o.buffer, CL_FALSE, 0, BYTES, NULL, 0, NULL); }
static void write_null_buffer(objects o) { ENQUEUE(o, clEnqueueWriteBuffer, o.queue, NULL, CL_FALSE, 0, BYTES, pattern, 0, NULL); }
static void write_on_null_queue(objects o) { ENQUEUE(o, clEnqueueWriteBuffer, NULL, o.buffer, CL_FALSE, 0, BYTES, pattern, 0, NULL); }
static void overlapping_copy(objects o) { ENQUEUE(o, clEnqueueCopyBuffer, o.queue, o.buffer, o.buffer, 0, 4, BYTES / 2, 0, NULL); }
static void odd_fill(objects o) { ENQUEUE(o, clEnqueueFillBuffer, o.queue, o.buffer, pattern, 3, 0, BYTES, 0, NULL); }
static void map_outside(objects o) { MAKE(clEnqueueMapBuffer, o.queue, o.buffer, CL_FALSE, CL_MAP_READ, BYTES, BYTES, 0, NULL, o.event); }
static void missing_wait_list(objects o) { ENQUEUE(o, clEnqueueWriteBuffer, o.queue, o.buffer, CL_FALSE, 0, BYTES, pattern, 1, NULL); }
static void null_in_wait_list(objects o) { ENQUEUE(o, clEnqueueWriteBuffer, o.queue, o.buffer, CL_FALSE, 0, BYTES, pattern, 1, &(cl_event){NULL}); }
static void marker_without_event(objects o) { CALL(clEnqueueMarker, o.queue, NULL); }
static void wait_for_nothing(objects o) { CALL(clWaitForEvents, 0, o.event); }
static void unknown_queue_query(objects o) { CALL(clGetCommandQueueInfo, o.queue, CL_MEM_SIZE, BYTES, sink, NULL); }
static void short_queue_query(objects o) { CALL(clGetCommandQueueInfo, o.queue, CL_QUEUE_PROPERTIES, 1, sink, NULL); }

static void misuse_user_event(objects o)
{
	cl_event event = MAKE(clCreateUserEvent, o.context);
	CALL(clSetUserEventStatus, event, CL_RUNNING);
	CALL(clSetEventCallback, event, CL_COMPLETE, NULL, NULL);
	CALL(clSetUserEventStatus, event, CL_COMPLETE);
	CALL(clSetUserEventStatus, event, CL_COMPLETE);
	say_times(event);
	CALL(clReleaseEvent, event);
}

static void buffer_of_another_context(objects o)
{
	cl_context other = MAKE(clCreateContext, NULL, 1, &device, say_context_error, NULL);
	cl_mem memory = MAKE(clCreateBuffer, other, 0, BYTES, NULL);
	ENQUEUE(o, clEnqueueWriteBuffer, o.queue, memory, CL_TRUE, 0, BYTES, pattern, 0, NULL);
	CALL(clReleaseMemObject, memory);
	CALL(clReleaseContext, other);
}

static void wrong_profiling_queries(objects o)
{
	cl_event event;
	cl_ulong time;
	CALL(clEnqueueWriteBuffer, o.queue, o.buffer, CL_FALSE, 0, BYTES, pattern, 0, NULL, &event);
	CALL(clWaitForEvents, 1, &event);
	CALL(clGetEventProfilingInfo, event, CL_MEM_SIZE, sizeof time, &time, NULL);
	CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, 1, &time, NULL);
	CALL(clReleaseEvent, event);
}

static void unknown_kernel(objects o) { MAKE(clCreateKernel, o.program, "absent"); }
static void argument_out_of_range(objects o) { CALL(clSetKernelArg, o.kernel, 2, sizeof(cl_uint), pattern); }
static void argument_of_wrong_size(objects o) { CALL(clSetKernelArg, o.kernel, 1, 2, pattern); }
static void buffer_argument_of_wrong_size(objects o) { CALL(clSetKernelArg, o.kernel, 0, 2, &o.buffer); }
static void launch_without_arguments(objects o) { ENQUEUE(o, clEnqueueNDRangeKernel, o.queue, o.kernel, 1, NULL, all, NULL, 0, NULL); }
static void launch_null_kernel(objects o) { ENQUEUE(o, clEnqueueNDRangeKernel, o.queue, NULL, 1, NULL, all, NULL, 0, NULL); }

static void launch_in_four_dimensions(objects o)
{
	set_arguments(o);
	ENQUEUE(o, clEnqueueNDRangeKernel, o.queue, o.kernel, 4, NULL, all, NULL, 0, NULL);
}

static void launch_uneven_groups(objects o)
{
	set_arguments(o);
	ENQUEUE(o, clEnqueueNDRangeKernel, o.queue, o.kernel, 1, NULL, all, &(size_t){3}, 0, NULL);
}

static void kernel_of_unbuilt_program(objects o)
{
	cl_program program = MAKE(clCreateProgramWithSource, o.context, 1, &(const char *){"kernel void k() {}"}, NULL);
	MAKE(clCreateKernel, program, "k");
	CALL(clBuildProgram, program, 1, NULL, "", NULL, NULL);
	CALL(clReleaseProgram, program);
}

#define MISTAKE(function) {#function, function, false}
#define KERNEL_MISTAKE(function) {#function, function, true}

static const struct {
	const char *name;
	void (*make)(objects);
	bool needs_kernel;
} mistakes[] = {
	MISTAKE(empty_buffer),
	MISTAKE(huge_buffer),
	MISTAKE(buffer_without_source),
	MISTAKE(sub_buffer_outside),
	MISTAKE(image_without_format),
	MISTAKE(read_outside),
	MISTAKE(read_to_null),
	MISTAKE(write_null_buffer),
	MISTAKE(write_on_null_queue),
	MISTAKE(overlapping_copy),
	MISTAKE(odd_fill),
	MISTAKE(map_outside),
	MISTAKE(missing_wait_list),
	MISTAKE(null_in_wait_list),
	MISTAKE(marker_without_event),
	MISTAKE(wait_for_nothing),
	MISTAKE(unknown_queue_query),
	MISTAKE(short_queue_query),
	MISTAKE(misuse_user_event),
	MISTAKE(buffer_of_another_context),
	MISTAKE(wrong_profiling_queries),
	MISTAKE(kernel_of_unbuilt_program),
	KERNEL_MISTAKE(unknown_kernel),
	KERNEL_MISTAKE(argument_out_of_range),
	KERNEL_MISTAKE(argument_of_wrong_size),
	KERNEL_MISTAKE(buffer_argument_of_wrong_size),
	KERNEL_MISTAKE(launch_without_arguments),
	KERNEL_MISTAKE(launch_null_kernel),
	KERNEL_MISTAKE(launch_in_four_dimensions),
	KERNEL_MISTAKE(launch_uneven_groups),
};

void call_wrongly(walk *w)
{
	__auto_type mistake = &mistakes[below(w, LENGTH(mistakes))];
	if (!may(mistake->name) || (mistake->needs_kernel && !w->program)) return;
	say("%s", mistake->name);
	cl_event untouched = (cl_event)sink, event = untouched;
	objects o = {.context = w->context, .program = w->program, .queue = new_queue(w).handle};
	o.buffer = new_buffer(w);
	o.event = one_in(w, 2) ? &event : NULL;
	if (mistake->needs_kernel) o.kernel = MAKE(clCreateKernel, w->program, "stir");

	mistake->make(o);

	say("event %s", event == untouched ? "untouched" : event ? "written" : "cleared");
	CALL(clFinish, o.queue);
	if (o.kernel) CALL(clReleaseKernel, o.kernel);
	CALL(clReleaseMemObject, o.buffer);
	drop_queue(o.queue);
}
