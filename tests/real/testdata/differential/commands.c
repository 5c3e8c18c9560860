// Enqueues valid commands, each after the last one on its buffer.
#include "differential.h"

typedef struct {
	buffer *buffer;
	queue *queue;
	cl_event waits[3], event;
	cl_uint wait_count;
	bool wants_event, is_gated;
} command;

// The last three arguments of an enqueue.
#define EVENTS(c) (c).wait_count, (c).wait_count ? (c).waits : NULL, (c).wants_event ? &(c).event : NULL

// Gives a buffer an event for its last command, if it has none.
void mark_last_command(buffer *b)
{
	if (b->queue && !b->event) CALL(clEnqueueMarkerWithWaitList, b->queue->handle, 0, NULL, &b->event);
}

static void wait_for_last_command(walk *w, command *c, buffer *b)
{
	mark_last_command(b);
	if (!b->event) return;
	if (b->queue && b->queue != c->queue) flush(w, b->queue->handle);
	c->waits[c->wait_count++] = b->event;
}

static command begin_on(walk *w, buffer *b, queue *q)
{
	command c = {.buffer = b, .queue = q, .wants_event = one_in(w, 2)};
	if (b->queue != q || !q->is_in_order || (b->event && one_in(w, 2))) wait_for_last_command(w, &c, b);
	buffer *other = &w->buffers[below(w, BUFFERS)];
	if (other != b && other->event && one_in(w, 3)) wait_for_last_command(w, &c, other);
	c.is_gated = w->gate && one_in(w, 2);
	if (c.is_gated) c.waits[c.wait_count++] = w->gate;
	return c;
}

static command begin(walk *w)
{
	buffer *b = any_buffer(w);
	return begin_on(w, b, b->queue && !one_in(w, 3) ? b->queue : any_queue(w));
}

static void end(command *c, cl_int status)
{
	if (status != CL_SUCCESS) return;
	forget_last_command(c->buffer);
	*c->buffer = (buffer){c->buffer->handle, c->queue, c->event, c->is_gated};
}

static cl_bool choose_blocking(walk *w)
{
	cl_bool blocks = one_in(w, 4);
	if (blocks) open_gate(w);
	return blocks;
}

static void launch_kernel(walk *w, command *c)
{
	if (!w->kernel) w->kernel = MAKE(clCreateKernel, w->program, "stir");
	CALL(clSetKernelArg, w->kernel, 0, sizeof(cl_mem), &c->buffer->handle);
	CALL(clSetKernelArg, w->kernel, 1, sizeof(cl_uint), &(cl_uint){below(w, 1000)});
	// PoCL compiles a kernel for each size of work-group, so there is only one.
	if (one_in(w, 8)) end(c, CALL(clEnqueueTask, c->queue->handle, w->kernel, EVENTS(*c)));
	else end(c, CALL(clEnqueueNDRangeKernel, c->queue->handle, w->kernel, 1, NULL, &(size_t){WORDS}, &(size_t){1}, EVENTS(*c)));
}

void launch(walk *w)
{
	if (!w->program) return;
	command c = begin(w);
	launch_kernel(w, &c);
}

// A tracer may look at its events only once it holds many.
void launch_many(walk *w)
{
	for (int i = 0; i < 70; i++) launch(w);
}

void release_kernel(walk *w)
{
	if (!may("release_while_gated")) open_gate(w);
	if (w->kernel) CALL(clReleaseKernel, w->kernel);
	w->kernel = NULL;
}

void write_buffer(walk *w)
{
	cl_bool blocks = choose_blocking(w);
	command c = begin(w);
	size_t offset = below(w, WORDS) * sizeof(cl_uint);
	end(&c, CALL(clEnqueueWriteBuffer, c.queue->handle, c.buffer->handle, blocks, offset, sizeof(cl_uint), &pattern[below(w, WORDS)], EVENTS(c)));
}

static void read_words(walk *w, command *c, cl_bool blocks)
{
	cl_uint *words = w->reads[w->read_count++];
	size_t origin[3] = {0}, region[3] = {BYTES / 2, 2, 1};
	if (one_in(w, 4)) end(c, CALL(clEnqueueReadBufferRect, c->queue->handle, c->buffer->handle, blocks, origin, origin, region, 0, 0, 0, 0, words, EVENTS(*c)));
	else end(c, CALL(clEnqueueReadBuffer, c->queue->handle, c->buffer->handle, blocks, 0, BYTES, words, EVENTS(*c)));
	if (blocks) say_words("read", words);
}

void read_buffer(walk *w)
{
	cl_bool blocks = choose_blocking(w);
	command c = begin(w);
	read_words(w, &c, blocks);
}

void read_back(walk *w, buffer *b)
{
	command c = begin_on(w, b, any_queue(w));
	read_words(w, &c, CL_FALSE);
}

void copy_buffer(walk *w)
{
	command c = begin(w);
	end(&c, CALL(clEnqueueCopyBuffer, c.queue->handle, c.buffer->handle, c.buffer->handle, 0, BYTES / 2, BYTES / 4, EVENTS(c)));
}

void fill_buffer(walk *w)
{
	command c = begin(w);
	end(&c, CALL(clEnqueueFillBuffer, c.queue->handle, c.buffer->handle, &pattern[below(w, WORDS)], sizeof(cl_uint), 0, BYTES / 4, EVENTS(c)));
}

void copy_through_image(walk *w)
{
	open_gate(w);
	cl_mem image = MAKE(clCreateImage2D, w->context, 0, &((cl_image_format){CL_RGBA, CL_UNORM_INT8}), WORDS / 4, 1, 0, NULL);
	if (!image) return;
	size_t origin[3] = {0}, region[3] = {WORDS / 4, 1, 1};
	command in = begin(w);
	end(&in, CALL(clEnqueueCopyBufferToImage, in.queue->handle, in.buffer->handle, image, 0, origin, region, EVENTS(in)));
	command out = begin_on(w, in.buffer, in.queue);
	end(&out, CALL(clEnqueueCopyImageToBuffer, out.queue->handle, image, out.buffer->handle, origin, region, BYTES / 4, EVENTS(out)));
	CALL(clReleaseMemObject, image);
}

void map_buffer(walk *w)
{
	open_gate(w);
	cl_bool blocks = one_in(w, 2);
	command map = begin(w);
	map.wants_event |= !blocks;
	cl_uint *words = MAKE(clEnqueueMapBuffer, map.queue->handle, map.buffer->handle, blocks, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, EVENTS(map));
	if (!words) return;
	end(&map, CL_SUCCESS);
	if (!blocks) CALL(clWaitForEvents, 1, &map.event);
	say_words("mapped", words);
	words[below(w, WORDS)]++;
	command unmap = begin_on(w, map.buffer, map.queue);
	end(&unmap, CALL(clEnqueueUnmapMemObject, unmap.queue->handle, unmap.buffer->handle, words, EVENTS(unmap)));
}

// The forms of OpenCL 1.1 have no wait list.
void enqueue_marker(walk *w)
{
	command c = begin(w);
	if (!c.wait_count && one_in(w, 2)) end(&c, CALL(clEnqueueMarker, c.queue->handle, &c.event));
	else end(&c, CALL(clEnqueueMarkerWithWaitList, c.queue->handle, EVENTS(c)));
}

void enqueue_barrier(walk *w)
{
	command c = begin(w);
	if (!c.wait_count && one_in(w, 2)) end(&c, CALL(clEnqueueBarrier, c.queue->handle));
	else end(&c, CALL(clEnqueueBarrierWithWaitList, c.queue->handle, EVENTS(c)));
}
