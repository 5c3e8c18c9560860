// Runs several walks at once in one context. They share no buffer, so their results do not depend on each other.
#include "differential.h"

#include <pthread.h>

typedef struct {
	pthread_t id;
	walk walk;
	transcript transcript;
} thread;

static void *run(void *data)
{
	thread *t = data;
	output = t->transcript.file;
	take_steps(&t->walk, STEPS / 2);
	end_walk(&t->walk, false);
	return NULL;
}

void run_threads(walk *w)
{
	if (w->is_in_thread) return;
	open_gate(w);
	queue *shared = one_in(w, 2) && may("share_queue") ? any_queue(w) : NULL;
	thread threads[3];
	for (thread *t = threads; t < threads + LENGTH(threads); t++) {
		t->walk = (walk){.random = below(w, INT32_MAX), .is_in_thread = true, .context = w->context, .program = w->program};
		open_transcript(&t->transcript);
		if (!shared) continue;
		CALL(clRetainCommandQueue, shared->handle);
		t->walk.queues[0] = (queue){shared->handle, shared->is_in_order, .is_shared = true};
	}
	for (thread *t = threads; t < threads + LENGTH(threads); t++)
		if (pthread_create(&t->id, NULL, run, t)) abort();
	for (thread *t = threads; t < threads + LENGTH(threads); t++) pthread_join(t->id, NULL);
	for (thread *t = threads; t < threads + LENGTH(threads); t++) print_transcript(&t->transcript, "thread");
}
