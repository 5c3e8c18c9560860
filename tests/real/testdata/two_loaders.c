// Usage: two_loaders LIBRARY FIRST. The program has one loader built in, and opens another. FIRST is "built-in" or "other".
// The first loader makes a queue and a buffer before the second starts. Then each uses the other's objects.
#include "check.h"

#include <dlfcn.h>

typedef struct {
	void *library; // NULL for the one that is built in
	cl_command_queue queue;
	cl_mem buffer;
} loader;

#define CALL(on, name) ((on)->library ? (clmux_##name##_fn)dlsym((on)->library, #name) : name)

static void make_objects(loader *self)
{
	cl_platform_id platform;
	cl_device_id device;
	cl_int error, value = 42;
	CHECK_OK(CALL(self, clGetPlatformIDs)(1, &platform, NULL));
	CHECK_OK(CALL(self, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	cl_context context = CALL(self, clCreateContext)(NULL, 1, &device, NULL, NULL, &error);
	CHECK_OK(error);
	CHECK(self->queue = CALL(self, clCreateCommandQueue)(context, device, 0, NULL));
	CHECK(self->buffer = CALL(self, clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL));
}

static void read_buffer(const loader *self, const loader *owner)
{
	cl_int value = 0;
	cl_device_id device;
	CHECK_OK(CALL(self, clGetCommandQueueInfo)(owner->queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
	CHECK_OK(CALL(self, clGetDeviceInfo)(device, CL_DEVICE_NAME, 0, NULL, &(size_t){0}));
	CHECK_OK(CALL(self, clEnqueueReadBuffer)(owner->queue, owner->buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
	printf("read %d\n", value);
}

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 3);
	loader built_in = {0}, other = {.library = dlopen(argv[1], RTLD_NOW)};
	CHECK(other.library);
	const int other_is_first = !strcmp(argv[2], "other");
	loader *first = other_is_first ? &other : &built_in, *second = other_is_first ? &built_in : &other;
	make_objects(first);
	make_objects(second);
	read_buffer(first, first);
	read_buffer(first, second);
	read_buffer(second, first);
	return 0;
}
