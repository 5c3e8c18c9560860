// Chooses a walk's operations, and ends it.
#include "differential.h"

#define OPERATION(function, weight) {#function, function, weight}

static const struct {
	const char *name;
	void (*run)(walk *);
	unsigned weight;
} operations[] = {
	OPERATION(launch, 120),
	OPERATION(launch_many, 5),
	OPERATION(write_buffer, 40),
	OPERATION(read_buffer, 60),
	OPERATION(copy_buffer, 30),
	OPERATION(fill_buffer, 20),
	OPERATION(copy_through_image, 10),
	OPERATION(map_buffer, 30),
	OPERATION(enqueue_marker, 30),
	OPERATION(enqueue_barrier, 30),
	OPERATION(flush_queue, 30),
	OPERATION(finish_queue, 20),
	OPERATION(wait_for_event, 40),
	OPERATION(wait_for_all_events, 15),
	OPERATION(poll_event, 20),
	OPERATION(toggle_gate, 60),
	OPERATION(fail_user_event, 15),
	OPERATION(set_event_callback, 50),
	OPERATION(set_stage_callback, 15),
	OPERATION(set_destructor, 15),
	OPERATION(await_destructor, 15),
	OPERATION(release_event, 20),
	OPERATION(release_kernel, 15),
	OPERATION(replace_buffer, 20),
	OPERATION(replace_queue, 30),
	OPERATION(switch_profiling, 10),
	OPERATION(query_queue, 30),
	OPERATION(query_gated_event, 30),
	OPERATION(count_references, 15),
	OPERATION(make_invalid_queue, 20),
	OPERATION(call_wrongly, 100),
	OPERATION(run_command_buffer, 10),
	OPERATION(run_threads, 7),
	// These compile, which takes as long as all the rest.
	OPERATION(rebuild, 1),
	OPERATION(release_program_early, 1),
	OPERATION(build_with_callback, 1),
	OPERATION(link_with_callback, 1),
};

// The generator is linear congruential, so only its high bits are used.
unsigned below(walk *w, unsigned limit)
{
	w->random = w->random * 6364136223846793005u + 1442695040888963407u;
	return (w->random >> 33) % limit;
}

bool one_in(walk *w, unsigned count) { return below(w, count) == 0; }

void take_steps(walk *w, unsigned count)
{
	unsigned total = 0;
	for (unsigned i = 0; i < LENGTH(operations); i++) total += operations[i].weight;
	while (count--) {
		unsigned i = 0;
		for (unsigned rest = below(w, total); rest >= operations[i].weight; i++) rest -= operations[i].weight;
		if (!may(operations[i].name)) continue;
		say("- %s", operations[i].name);
		// Each operation draws from a sequence of its own, so that leaving one out does not change the rest.
		uint64_t random = w->random;
		w->random >>= 16;
		operations[i].run(w);
		w->random = random;
	}
}

// Objects are released while their commands may still be running.
void end_walk(walk *w, bool releases_context)
{
	say("- end");
	open_gate(w);
	for (buffer *b = w->buffers; b < w->buffers + BUFFERS; b++)
		if (b->handle) read_back(w, b);
	bool context_goes_first = releases_context && one_in(w, 2);
	if (context_goes_first) CALL(clReleaseContext, w->context);
	release_kernel(w);
	for (buffer *b = w->buffers; b < w->buffers + BUFFERS; b++) release_buffer(b);
	for (queue *q = w->queues; q < w->queues + QUEUES; q++) release_queue(w, q);
	for (unsigned i = 0; i < w->queue_end_count; i++) {
		CALL(clWaitForEvents, 1, &w->queue_ends[i]);
		CALL(clReleaseEvent, w->queue_ends[i]);
	}
	if (releases_context && !context_goes_first) CALL(clReleaseContext, w->context);

	for (unsigned i = 0; i < w->read_count; i++) say_words("read", w->reads[i]);
	// The context's callback is the first in the list, and comes only when the others have let go of their objects.
	while (w->callback_count) print_callback(w->callbacks[--w->callback_count]);
}

// Makes enough cheap calls for a small trace to reach its limit within a few seeds.
void fill_trace(void)
{
	cl_device_type type;
	for (int i = 0; i < 8000; i++) clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
}
