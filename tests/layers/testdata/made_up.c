// A layer that returns its own handles for memory objects. The size of the buffer selects the kind of handle.
#include <stdlib.h>
#include <sys/mman.h>

#include "support.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static fake_fn table[CLMUX_SLOTS], mixed[CLMUX_SLOTS];
static const fake_fn *target;
static void *page;
static bool ended;

static cl_int release(cl_mem memory)
{
	if (ended) abort();
	return CL_SUCCESS;
}

static void *object_with(const void *first_word)
{
	const void **object = calloc(4, sizeof *object);
	*object = first_word;
	return object;
}

static void *create_buffer(cl_context context, cl_mem_flags flags, size_t kind, void *data, cl_int *status)
{
	switch (kind) {
	case 0: return (void *)1;
	case 1: return (void *)0x12345;
	case 2: return (void *)(UINTPTR_MAX - 7);
	case 3: return page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	case 4: return object_with((void *)0x12340);
	case 5: return object_with(context);
	case 6: return object_with(table);
	case 7: return object_with(target);
	case 8:
		// The loader itself sends this one's clRetainMemObject to the layer, by the object's table.
		if (data) memcpy(mixed, ((fake_object *)data)->dispatch, sizeof mixed);
		mixed[CLMUX_clRetainMemObject] = mixed[CLMUX_clReleaseMemObject] = (fake_fn)release;
		return object_with(mixed);
	default: return NULL;
	}
}

FAKE_EXPORT cl_int clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *size_ret)
{
	return fake_answer(&(cl_uint){100}, sizeof(cl_uint), size, value, size_ret);
}

FAKE_EXPORT cl_int clInitLayerWithProperties(cl_uint count, const fake_fn *next, cl_uint *count_ret, const fake_fn **table_ret, const void *properties)
{
	table[CLMUX_clCreateBuffer] = (fake_fn)create_buffer;
	table[CLMUX_clReleaseMemObject] = (fake_fn)release;
	target = next, *count_ret = CLMUX_SLOTS, *table_ret = table;
	return CL_SUCCESS;
}

// During clDeinitLayer, the layer's own calls on the driver's handles must still work.
FAKE_EXPORT cl_int clDeinitLayer(void)
{
	cl_platform_id platform;
	ended = true;
	munmap(page, 1);
	((clmux_clGetPlatformIDs_fn)target[CLMUX_clGetPlatformIDs])(1, &platform, NULL);
	if (((clmux_clUnloadPlatformCompiler_fn)target[CLMUX_clUnloadPlatformCompiler])(platform) != CL_SUCCESS) abort();
	return CL_SUCCESS;
}
