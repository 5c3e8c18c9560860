// Runs random programs: random FIRST_SEED LAST_SEED THREADS MOST_UNSET.
//
// A model follows which unset user events each command depends on. If MOST_UNSET is at most FOLLOWED, a lone thread's command that depends
// on none must have run when its call returns. Several threads share the queues but not their events, and must only not hang.
#include "common.h"

enum { QUEUES = 4, EVENTS = 12, MAX_UNSET = 60, FOLLOWED = 23, MAX_THREADS = 4, STEPS = 400 };

// needs has a bit for each of the thread's unset user events.
typedef struct {
	cl_event handle;
	uint64_t needs;
} event;

typedef struct {
	pthread_t id;
	uint64_t random, queue_needs[QUEUES];
	event commands[EVENTS], users[MAX_UNSET];
	char ran[STEPS];
	int reads, waited, held;
} thread;

static cl_command_queue queues[QUEUES];
static int thread_count, most_unset;

static unsigned below(thread *t, unsigned limit)
{
	t->random = t->random * 6364136223846793005u + 1442695040888963407u;
	return (t->random >> 33) % limit;
}

static void set_user_event(thread *t, int index)
{
	const uint64_t others = ~t->users[index].needs;
	set_and_release(t->users[index].handle);
	t->users[index] = (event){0};
	for (int i = 0; i < QUEUES; i++) t->queue_needs[i] &= others;
	for (int i = 0; i < EVENTS; i++) t->commands[i].needs &= others;
}

static void change_user_event(thread *t)
{
	const int index = below(t, most_unset);
	if (t->users[index].handle)
		set_user_event(t, index);
	else
		t->users[index] = (event){new_user_event(), (uint64_t)1 << index};
}

static void enqueue(thread *t)
{
	const int q = below(t, QUEUES);
	cl_event list[2], made = NULL, *output = below(t, 2) ? &made : NULL;
	cl_uint count = 0;
	for (int tries = below(t, 3); tries > 0; tries--) {
		const event *e = below(t, 5) ? &t->commands[below(t, EVENTS)] : &t->users[below(t, most_unset)];
		if (e->handle && (!count || list[0] != e->handle)) list[count++] = e->handle, t->queue_needs[q] |= e->needs;
	}
	switch (below(t, 10)) {
	case 0: CHECK_OK(clEnqueueMarkerWithWaitList(queues[q], count, count ? list : NULL, output)); break;
	case 1: CHECK_OK(clEnqueueBarrierWithWaitList(queues[q], count, count ? list : NULL, output)); break;
	case 2: CHECK_OK(count ? clEnqueueWaitForEvents(queues[q], count, list) : clEnqueueMarker(queues[q], &made)); break;
	case 3: CHECK_EQUAL(clEnqueueReadBuffer(queues[q], NULL, CL_FALSE, 0, 1, t->ran, count, count ? list : NULL, NULL), CL_INVALID_MEM_OBJECT); break;
	default:
		if (read_into(&t->ran[t->reads++], queues[q], count, list, output))
			t->waited++;
		else
			t->held++, CHECK(t->queue_needs[q] || thread_count > 1 || most_unset > FOLLOWED);
	}
	if (!made) return;
	event *kept = &t->commands[below(t, EVENTS)];
	if (kept->handle) CHECK_OK(clReleaseEvent(kept->handle));
	*kept = (event){made, t->queue_needs[q]};
	CHECK_OK(clRetainEvent(made));
	CHECK_OK(clReleaseEvent(made));
}

static void *take_steps(void *argument)
{
	thread *t = argument;
	for (int step = 0; step < STEPS; step++) (below(t, 5) < 2 ? change_user_event : enqueue)(t);
	for (int i = 0; i < most_unset; i++)
		if (t->users[i].handle) set_user_event(t, i);
	for (int i = 0; i < EVENTS; i++)
		if (t->commands[i].handle) CHECK_OK(clReleaseEvent(t->commands[i].handle));
	return NULL;
}

int main(int count, char **args)
{
	CHECK_EQUAL(count, 5);
	thread_count = atoi(args[3]), most_unset = atoi(args[4]);
	CHECK(thread_count <= MAX_THREADS && most_unset <= MAX_UNSET);
	start();
	int waited = 0, held = 0;
	for (int seed = atoi(args[1]); seed <= atoi(args[2]); seed++) {
		fprintf(stdout, "seed %d\n", seed);
		static thread threads[MAX_THREADS];
		for (int i = 0; i < QUEUES; i++) queues[i] = new_queue(i ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
		for (int i = 0; i < thread_count; i++) {
			threads[i] = (thread){.random = seed * MAX_THREADS + i};
			CHECK_OK(pthread_create(&threads[i].id, NULL, take_steps, &threads[i]));
		}
		for (int i = 0; i < thread_count; i++) CHECK_OK(pthread_join(threads[i].id, NULL));
		for (int i = 0; i < QUEUES; i++) CHECK_OK(clFlush(queues[i]));
		for (int i = 0; i < QUEUES; i++) {
			// After clFlush, rusticl's clFinish returns at once unless there is a new command.
			CHECK_OK(clEnqueueBarrierWithWaitList(queues[i], 0, NULL, NULL));
			finish_and_release(queues[i]);
		}
		for (thread *t = threads; t < threads + thread_count; t++) {
			CHECK(!memchr(t->ran, 0, t->reads));
			waited += t->waited, held += t->held;
		}
	}
	printf("waited %d\nheld %d\n", waited, held);
	return 0;
}
