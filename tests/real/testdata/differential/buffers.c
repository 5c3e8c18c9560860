// Makes and releases buffers.
#include "differential.h"

// The source of every write. It is constant, since the driver may read it at any time.
const cl_uint pattern[2 * WORDS] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 101, 103, 107, 109, 113, 127, 131};

cl_mem new_buffer(walk *w)
{
	cl_mem_flags flags = CL_MEM_COPY_HOST_PTR | (one_in(w, 4) ? CL_MEM_ALLOC_HOST_PTR : 0);
	return MAKE(clCreateBuffer, w->context, flags, BYTES, (void *)&pattern[below(w, WORDS)]);
}

buffer *any_buffer(walk *w)
{
	buffer *b = &w->buffers[below(w, BUFFERS)];
	if (!b->handle) b->handle = new_buffer(w);
	return b;
}

void forget_last_command(buffer *b)
{
	if (b->event) CALL(clReleaseEvent, b->event);
	*b = (buffer){.handle = b->handle};
}

void release_buffer(buffer *b)
{
	if (!b->handle) return;
	CALL(clReleaseMemObject, b->handle);
	b->handle = NULL;
	forget_last_command(b);
}

void replace_buffer(walk *w)
{
	if (!may("release_while_gated")) open_gate(w);
	release_buffer(any_buffer(w));
}
