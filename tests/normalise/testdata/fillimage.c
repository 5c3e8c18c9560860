// Compares the translated clEnqueueFillImage with that of the driver behind hider.c.
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdbool.h>

#include "native.h"

static const cl_mem_object_type types[] = {
	CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
};
static const cl_image_format bytes = {CL_RGBA, CL_UNSIGNED_INT8};
static const size_t zero[3];
static const cl_uint grey[4] = {9, 9, 9, 9};

typedef struct {
	cl_mem handle;
	size_t size[3], pixel, bytes;
} image;

// Makes an image, of whichever of the sizes its type has.
static image new_image(cl_mem_object_type type, cl_image_format format, size_t width, size_t height, size_t depth)
{
	const bool is_line = type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
	const bool is_deep = type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
	image i = {.size = {width, is_line ? 1 : height, is_deep ? depth : 1}};
	cl_image_desc desc = {type, width, i.size[1], i.size[2], .image_array_size = is_deep ? depth : height};
	if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) desc.buffer = CREATE(clCreateBuffer, context, 0, 16 * width, NULL);
	i.handle = CREATE(NATIVE(clCreateImage), context, CL_MEM_READ_ONLY, &format, &desc, NULL);
	if (desc.buffer) CHECK_OK(clReleaseMemObject(desc.buffer));
	i.pixel = INFO(size_t, clGetImageInfo, i.handle, CL_IMAGE_ELEMENT_SIZE);
	i.bytes = i.pixel * i.size[0] * i.size[1] * i.size[2];
	return i;
}

static unsigned char *contents(cl_command_queue queue, const image *i)
{
	unsigned char *out = malloc(i->bytes);
	CHECK_OK(clEnqueueReadImage(queue, i->handle, CL_TRUE, zero, i->size, 0, 0, out, 0, NULL, NULL));
	return out;
}

// Fills a region of random pixels, and requires that exactly that region then holds one pixel.
static void check_region(cl_command_queue queue, const image *i, const size_t origin[3], const size_t region[3])
{
	unsigned char *want = random_bytes(i->bytes);
	CHECK_OK(clEnqueueWriteImage(queue, i->handle, CL_TRUE, zero, i->size, 0, 0, want, 0, NULL, NULL));
	CHECK_OK(clFinish(queue));
	cl_event done;
	CHECK_OK(clEnqueueFillImage(queue, i->handle, grey, origin, region, 0, NULL, &done));
	CHECK_OK(clWaitForEvents(1, &done));
	for (size_t z = origin[2]; z < origin[2] + region[2]; z++)
		for (size_t y = origin[1]; y < origin[1] + region[1]; y++)
			memset(want + ((z * i->size[1] + y) * i->size[0] + origin[0]) * i->pixel, grey[0], region[0] * i->pixel);
	unsigned char *got = contents(queue, i);
	CHECK(!memcmp(got, want, i->bytes));
	CHECK_OK(clReleaseEvent(done));
	free(got), free(want);
}

static void regions(void)
{
	cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	for (size_t t = 0; t < COUNT(types); t++) {
		const image i = new_image(types[t], bytes, 17, 9, 5);
		for (int round = 0; round < 20; round++) {
			size_t origin[3], region[3];
			for (int axis = 0; axis < 3; axis++) {
				origin[axis] = random_below(i.size[axis]);
				region[axis] = 1 + random_below(i.size[axis] - origin[axis]);
			}
			check_region(queue, &i, origin, region);
		}
		CHECK_OK(clReleaseMemObject(i.handle));
	}
	// These need several copies: of rows, and of slices.
	const image rows = new_image(CL_MEM_OBJECT_IMAGE3D, bytes, 700, 500, 3), slices = new_image(CL_MEM_OBJECT_IMAGE3D, bytes, 100, 90, 70);
	check_region(queue, &rows, (size_t[]){3, 2, 1}, (size_t[]){690, 497, 2});
	check_region(queue, &slices, (size_t[]){1, 0, 2}, (size_t[]){99, 89, 67});
	CHECK_OK(clReleaseMemObject(rows.handle) | clReleaseMemObject(slices.handle) | clReleaseCommandQueue(queue));
}

// This has a context of its own, since PoCL 3.1 leaks a reference to the context of such an image.
static void buffer_image(void)
{
	cl_context counted = context;
	context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
	const image i = new_image(CL_MEM_OBJECT_IMAGE1D_BUFFER, bytes, 17, 1, 1);
	check_region(new_queue(0), &i, (size_t[]){3, 0, 0}, (size_t[]){10, 1, 1});
	context = counted;
}

typedef union {
	float f[4];
	cl_uint u[4];
} colour;

static bool is_integer(cl_image_format format)
{
	return format.image_channel_data_type >= CL_SIGNED_INT8 && format.image_channel_data_type <= CL_UNSIGNED_INT32;
}

static colour random_colour(cl_image_format format)
{
	static const float edges[] = {0, -0.f, 1, -1, 0.5, 2, -2, 1e-7, 6e-5, 65504, 65520, 1e30, INFINITY, -INFINITY, NAN};
	colour c;
	for (int i = 0; i < 4; i++) {
		if (is_integer(format)) c.u[i] = (cl_uint)(random_below(1u << 31) >> random_below(31)) * (random_below(2) ? 1 : -1);
		else if (random_below(4)) c.f[i] = random_below(1 << 24) * (2.2f / (1 << 24)) - 1.1f;
		else c.f[i] = edges[random_below(COUNT(edges))];
	}
	return c;
}

static void print_pixel(const unsigned char *pixel, size_t size)
{
	putchar(' ');
	for (size_t i = 0; i < size; i++) printf("%02x", pixel[i]);
}

// Prints the order, type and colour, and then our pixel and the driver's, of each fill in which the two differ.
static void formats(void)
{
	enum { COLOURS = 64 };
	cl_command_queue queue = new_queue(0);
	cl_image_format list[512];
	cl_uint count;
	CHECK_OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, COUNT(list), list, &count));
	for (cl_uint f = 0; f < count; f++) {
		const image i = new_image(CL_MEM_OBJECT_IMAGE2D, list[f], COLOURS, 2, 1);
		colour colours[COLOURS];
		for (size_t x = 0; x < COLOURS; x++) {
			colours[x] = random_colour(list[f]);
			CHECK_OK(clEnqueueFillImage(queue, i.handle, &colours[x], (size_t[]){x, 0, 0}, (size_t[]){1, 1, 1}, 0, NULL, NULL));
			CHECK_OK(NATIVE(clEnqueueFillImage)(queue, i.handle, &colours[x], (size_t[]){x, 1, 0}, (size_t[]){1, 1, 1}, 0, NULL, NULL));
		}
		unsigned char *pixels = contents(queue, &i);
		for (size_t x = 0; x < COLOURS; x++) {
			const unsigned char *ours = pixels + x * i.pixel, *theirs = ours + COLOURS * i.pixel;
			if (!memcmp(ours, theirs, i.pixel)) continue;
			printf("differs: %x %x", list[f].image_channel_order, list[f].image_channel_data_type);
			print_pixel((void *)&colours[x], sizeof colours[x]), print_pixel(ours, i.pixel), print_pixel(theirs, i.pixel);
			putchar('\n');
		}
		free(pixels);
		CHECK_OK(clReleaseMemObject(i.handle));
	}
	printf("formats %u\n", count);
	CHECK_OK(clReleaseCommandQueue(queue));
}

// In an out-of-order queue, a fill waits for its list and for nothing else.
static void waits(void)
{
	cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), other = new_queue(0);
	const image i = new_image(CL_MEM_OBJECT_IMAGE2D, bytes, 1024, 600, 1);
	cl_event gate = CREATE(clCreateUserEvent, context), late, early;
	cl_uint reused[4] = {7, 7, 7, 7};
	CHECK_OK(clEnqueueFillImage(queue, i.handle, reused, zero, i.size, 1, &gate, &late));
	memset(reused, 0, sizeof reused);
	check_pending(queue, late);
	CHECK_EQUAL(INFO(cl_command_queue, clGetEventInfo, late, CL_EVENT_COMMAND_QUEUE), queue);

	const image second = new_image(CL_MEM_OBJECT_IMAGE2D, bytes, 1024, 600, 1);
	CHECK_OK(clEnqueueFillImage(queue, second.handle, grey, zero, second.size, 0, NULL, &early));
	CHECK_OK(clWaitForEvents(1, &early));

	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clWaitForEvents(1, &late));
	unsigned char *got = contents(other, &i);
	for (size_t at = 0; at < i.bytes; at++) CHECK_EQUAL(got[at], 7);
	free(got);
	CHECK_OK(clReleaseEvent(gate) | clReleaseEvent(late) | clReleaseEvent(early) | clReleaseMemObject(i.handle) | clReleaseMemObject(second.handle));
	CHECK_OK(clReleaseCommandQueue(queue) | clReleaseCommandQueue(other));
}

static void errors(void)
{
	cl_command_queue queue = new_queue(0);
	const size_t one[] = {1, 1, 1};
	cl_event event = NULL;
	for (size_t t = 0; t < COUNT(types); t++) {
		const image i = new_image(types[t], bytes, 8, 4, 2);
		for (int axis = 0; axis < 3; axis++) {
			const size_t size = i.size[axis], bad[][2] = {{0, 0}, {0, size + 1}, {size, 1}, {1, size}, {SIZE_MAX, 2}, {1, SIZE_MAX}};
			for (size_t b = 0; b < COUNT(bad); b++) {
				size_t origin[3] = {0}, region[] = {1, 1, 1};
				origin[axis] = bad[b][0], region[axis] = bad[b][1];
				CHECK_EQUAL(clEnqueueFillImage(queue, i.handle, grey, origin, region, 0, NULL, &event), CL_INVALID_VALUE);
			}
		}
		CHECK_OK(clReleaseMemObject(i.handle));
	}
	cl_mem target = new_image(types[0], bytes, 8, 4, 1).handle, buffer = CREATE(clCreateBuffer, context, 0, 64, NULL);
	CHECK_EQUAL(clEnqueueFillImage(NULL, target, grey, zero, one, 0, NULL, &event), CL_INVALID_COMMAND_QUEUE);
	CHECK_EQUAL(clEnqueueFillImage(queue, NULL, grey, zero, one, 0, NULL, &event), CL_INVALID_MEM_OBJECT);
	CHECK_EQUAL(clEnqueueFillImage(queue, buffer, grey, zero, one, 0, NULL, &event), CL_INVALID_MEM_OBJECT);
	CHECK_EQUAL(clEnqueueFillImage(queue, target, NULL, zero, one, 0, NULL, &event), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueFillImage(queue, target, grey, NULL, one, 0, NULL, &event), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueFillImage(queue, target, grey, zero, NULL, 0, NULL, &event), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueFillImage(queue, target, grey, zero, one, 1, NULL, &event), CL_INVALID_EVENT_WAIT_LIST);
	CHECK_EQUAL(clEnqueueFillImage(queue, target, grey, zero, one, 1, (cl_event[]){NULL}, &event), CL_INVALID_EVENT_WAIT_LIST);

	cl_context foreign = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
	cl_command_queue stranger = CREATE(clCreateCommandQueue, foreign, device, 0);
	CHECK_EQUAL(clEnqueueFillImage(stranger, target, grey, zero, one, 0, NULL, &event), CL_INVALID_CONTEXT);
	CHECK(!event);
	CHECK_OK(clReleaseMemObject(target) | clReleaseMemObject(buffer) | clReleaseCommandQueue(queue));
}

// The conversion must neither follow nor change the host's floating-point environment.
static void rounding_mode(void)
{
	cl_command_queue queue = new_queue(0);
	const image i = new_image(CL_MEM_OBJECT_IMAGE2D, (cl_image_format){CL_RGBA, CL_UNORM_INT8}, 1, 1, 1);
	static const float given[] = {0.5f, 0.001f, NAN, 0.999f};
	CHECK_OK(fesetround(FE_UPWARD) | feclearexcept(FE_ALL_EXCEPT));
	CHECK_OK(clEnqueueFillImage(queue, i.handle, given, zero, i.size, 0, NULL, NULL));
	CHECK_EQUAL(fetestexcept(FE_ALL_EXCEPT), 0);
	unsigned char *got = contents(queue, &i);
	CHECK(!memcmp(got, "\x80\0\0\xff", 4));
	free(got);
	CHECK_OK(clReleaseMemObject(i.handle) | clReleaseCommandQueue(queue));
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {
		{"regions", regions}, {"buffer-image", buffer_image}, {"formats", formats}, {"waits", waits}, {"errors", errors}, {"rounding-mode", rounding_mode},
	};
	CHECK_EQUAL(argc, 2);
	return run_without_leaks(cases, COUNT(cases), argv[1]);
}
