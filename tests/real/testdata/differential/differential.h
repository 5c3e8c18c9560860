// What the parts of the differential test's program share. See main.c.
#ifndef DIFFERENTIAL_H
#define DIFFERENTIAL_H

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { STEPS = 60, QUEUES = 3, BUFFERS = 4, WORDS = 16, BYTES = WORDS * sizeof(cl_uint) };

typedef struct {
	cl_command_queue handle;
	bool is_in_order;
	bool is_shared; // with other threads
} queue;

// The commands on a buffer run one after another, so its content does not depend on timing.
typedef struct {
	cl_mem handle;
	queue *queue;   // of its last command, or NULL if that is known to have ended or the queue is released
	cl_event event; // of its last command, or NULL
	bool is_gated;  // that command waits for the walk's gate
} buffer;

typedef struct callback callback;

// A walk is one thread's random sequence of operations, and the objects that it holds.
typedef struct {
	uint64_t random;
	bool is_in_thread;
	cl_context context;
	cl_program program; // NULL if the context has none
	cl_kernel kernel;   // made at the first launch
	queue queues[QUEUES];
	buffer buffers[BUFFERS];
	cl_event gate; // a user event that is not yet set, or NULL

	// A step adds at most one of each. They are awaited and printed when the walk ends.
	cl_uint reads[STEPS + BUFFERS][WORDS];
	cl_event queue_ends[STEPS + QUEUES];
	callback *callbacks[STEPS + 1];
	unsigned read_count, queue_end_count, callback_count;
} walk;

// main.c
extern cl_platform_id platform;
extern cl_device_id device;

// drivers.c
void leave_out_for_driver(void);
void leave_out(const char *name);
bool may(const char *name);

// transcript.c
typedef struct {
	FILE *file;
	char *text;
	size_t size;
} transcript;
extern _Thread_local FILE *output;
void open_transcript(transcript *);
void print_transcript(transcript *, const char *heading);
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
void say_words(const char *label, const cl_uint *words);
cl_int say_status(const char *function, cl_int status);
void CL_CALLBACK say_context_error(const char *text, const void *, size_t, void *);
void keep_waiting(unsigned *tries, const char *condition);

// CALL prints a function's status and returns it. MAKE is for a function whose last parameter takes the status.
#define CALL(function, ...) say_status(#function, function(__VA_ARGS__))
#define MAKE(function, ...) ({ cl_int status_ = 1; __auto_type made_ = function(__VA_ARGS__, &status_); say_status(#function, status_); made_; })
// AWAIT waits outside OpenCL, and ends the process if the condition never holds.
#define AWAIT(condition) for (unsigned tries_ = 0; !(condition); keep_waiting(&tries_, #condition))

// walk.c
unsigned below(walk *, unsigned limit);
bool one_in(walk *, unsigned count);
void take_steps(walk *, unsigned count);
void end_walk(walk *, bool releases_context);
void fill_trace(void);

// queues.c
queue new_queue(walk *);
void drop_queue(cl_command_queue);
queue *any_queue(walk *);
void flush(walk *, cl_command_queue);
void release_queue(walk *, queue *);
void flush_queue(walk *), finish_queue(walk *), replace_queue(walk *), switch_profiling(walk *), make_invalid_queue(walk *), run_command_buffer(walk *);

// buffers.c
extern const cl_uint pattern[2 * WORDS];
cl_mem new_buffer(walk *);
buffer *any_buffer(walk *);
void forget_last_command(buffer *);
void release_buffer(buffer *);
void replace_buffer(walk *);

// commands.c
void mark_last_command(buffer *);
void read_back(walk *, buffer *);
void launch(walk *), launch_many(walk *), release_kernel(walk *), write_buffer(walk *), read_buffer(walk *), copy_buffer(walk *),
	fill_buffer(walk *), copy_through_image(walk *), map_buffer(walk *), enqueue_marker(walk *), enqueue_barrier(walk *);

// events.c
buffer *any_buffer_with_event(walk *);
bool has_ended(cl_event);
void open_gate(walk *);
void toggle_gate(walk *), wait_for_event(walk *), wait_for_all_events(walk *), poll_event(walk *), release_event(walk *), fail_user_event(walk *);

// callbacks.c
callback *new_callback(walk *, const char *name);
void CL_CALLBACK on_event(cl_event, cl_int status, void *callback);
void CL_CALLBACK on_program(cl_program, void *callback);
void await_callback(callback *);
void print_callback(callback *);
void watch_context(walk *);
void set_event_callback(walk *), set_stage_callback(walk *), set_destructor(walk *), await_destructor(walk *);

// programs.c
cl_program build_program(cl_context);
void launch_without_event(cl_command_queue, cl_kernel, cl_mem);
void rebuild(walk *), release_program_early(walk *), build_with_callback(walk *), link_with_callback(walk *);

// queries.c
void say_event(cl_event);
void say_times(cl_event);
void say_queue(cl_command_queue);
void query_queue(walk *), query_gated_event(walk *), count_references(walk *);

// invalid.c
void call_wrongly(walk *);

// threads.c
void run_threads(walk *);

#endif
