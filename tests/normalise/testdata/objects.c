// Usage: objects CASE
// Creates objects from random arguments, through the loader and natively, and compares them.
#include "native.h"

enum { ROUNDS = 300 };

// Makes a call through the loader and directly, requires the same status from both, and evaluates to true on success.
#define BOTH(ours, theirs, name, ...)                            \
	({                                                       \
		cl_int our_status = 1, their_status = 1;         \
		ours = name(__VA_ARGS__, &our_status);           \
		theirs = NATIVE(name)(__VA_ARGS__, &their_status); \
		CHECK_EQUAL(our_status, their_status);           \
		CHECK_EQUAL(!ours, our_status != CL_SUCCESS);    \
		outcomes[our_status == CL_SUCCESS]++;            \
		our_status == CL_SUCCESS;                        \
	})
#define CHECK_SAME(type, function, name) CHECK_EQUAL(INFO(type, function, ours, name), INFO(type, function, theirs, name))
#define CHECK_SAME_LIST(function, name)                                                       \
	do {                                                                                  \
		cl_properties our_list[8], their_list[8];                                     \
		size_t our_size, their_size;                                                  \
		CHECK_OK(function(ours, name, sizeof our_list, our_list, &our_size));         \
		CHECK_OK(NATIVE(function)(theirs, name, sizeof their_list, their_list, &their_size)); \
		CHECK_EQUAL(our_size, their_size);                                            \
		CHECK(!memcmp(our_list, their_list, our_size));                               \
	} while (0)

static int outcomes[2];

static void compare_queues(cl_command_queue ours, cl_command_queue theirs)
{
	CHECK_SAME(cl_command_queue_properties, clGetCommandQueueInfo, CL_QUEUE_PROPERTIES);
	CHECK_SAME_LIST(clGetCommandQueueInfo, CL_QUEUE_PROPERTIES_ARRAY);
	CHECK_SAME(cl_device_id, clGetCommandQueueInfo, CL_QUEUE_DEVICE);
	CHECK_SAME(cl_uint, clGetCommandQueueInfo, CL_QUEUE_REFERENCE_COUNT);
	CHECK_OK(clReleaseCommandQueue(ours));
	CHECK_OK(clReleaseCommandQueue(theirs));
}

static void queues(void)
{
	cl_command_queue ours, theirs;
	for (int i = 0; i < ROUNDS; i++) {
		const cl_queue_properties extras[] = {0, 0, 0, CL_QUEUE_SIZE, 0x7777};
		const cl_queue_properties list[] = {random_below(4) ? CL_QUEUE_PROPERTIES : 0, random_below(4), extras[random_below(COUNT(extras))], 1 + random_below(9), 0};
		const cl_queue_properties *given = random_below(8) ? list : NULL;
		const cl_device_id target = random_below(8) ? device : NULL;
		if (BOTH(ours, theirs, clCreateCommandQueueWithProperties, context, given && list[0] && list[2] ? device : target, given)) compare_queues(ours, theirs);
		if (BOTH(ours, theirs, clCreateCommandQueue, context, target, list[1])) compare_queues(ours, theirs);
	}
}

static void compare_samplers(cl_sampler ours, cl_sampler theirs)
{
	CHECK_SAME_LIST(clGetSamplerInfo, CL_SAMPLER_PROPERTIES);
	CHECK_SAME(cl_bool, clGetSamplerInfo, CL_SAMPLER_NORMALIZED_COORDS);
	CHECK_SAME(cl_addressing_mode, clGetSamplerInfo, CL_SAMPLER_ADDRESSING_MODE);
	CHECK_SAME(cl_filter_mode, clGetSamplerInfo, CL_SAMPLER_FILTER_MODE);
	CHECK_OK(clReleaseSampler(ours));
	CHECK_OK(clReleaseSampler(theirs));
}

static void samplers(void)
{
	cl_sampler ours, theirs;
	for (int i = 0; i < ROUNDS; i++) {
		const cl_sampler_properties values[] = {random_below(2), CL_ADDRESS_NONE + random_below(5), CL_FILTER_NEAREST + random_below(2), 1};
		const cl_sampler_properties names[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE, 0x7777};
		cl_sampler_properties list[7] = {0};
		for (size_t pairs = random_below(4); pairs-- > 0;) {
			const size_t which = random_below(12) ? random_below(3) : 3;
			list[2 * pairs] = names[which];
			list[2 * pairs + 1] = values[which];
		}
		if (BOTH(ours, theirs, clCreateSamplerWithProperties, context, list)) compare_samplers(ours, theirs);
		if (BOTH(ours, theirs, clCreateSampler, context, values[0], values[1], values[2])) compare_samplers(ours, theirs);
	}
}

static cl_mem_flags random_flags(void)
{
	const cl_mem_flags access[] = {0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY};
	return access[random_below(COUNT(access))] | (random_below(4) ? CL_MEM_COPY_HOST_PTR : 0);
}

static void compare_memory(cl_mem ours, cl_mem theirs)
{
	CHECK_SAME(cl_mem_object_type, clGetMemObjectInfo, CL_MEM_TYPE);
	CHECK_SAME_LIST(clGetMemObjectInfo, CL_MEM_PROPERTIES);
	CHECK_SAME(cl_mem_flags, clGetMemObjectInfo, CL_MEM_FLAGS);
	CHECK_SAME(size_t, clGetMemObjectInfo, CL_MEM_SIZE);
	CHECK_SAME(cl_uint, clGetMemObjectInfo, CL_MEM_REFERENCE_COUNT);
}

static void buffers(void)
{
	enum { MAX_SIZE = 64 };
	const cl_command_queue queue = new_queue(0);
	const cl_mem_properties empty[] = {0}, unknown[] = {0x7777, 1, 0};
	const cl_mem_properties *lists[] = {NULL, empty, empty, unknown};
	for (int i = 0; i < ROUNDS; i++) {
		const cl_mem_properties *list = lists[random_below(COUNT(lists))];
		const cl_mem_flags flags = random_flags();
		const size_t size = random_below(MAX_SIZE);
		char *data = flags & CL_MEM_COPY_HOST_PTR ? random_bytes(MAX_SIZE) : NULL, read[MAX_SIZE];
		cl_mem ours, theirs;
		if (BOTH(ours, theirs, clCreateBufferWithProperties, context, list, flags, size, data)) {
			compare_memory(ours, theirs);
			CHECK_OK(clEnqueueReadBuffer(queue, ours, CL_TRUE, 0, size, read, 0, NULL, NULL));
			CHECK(!data || !memcmp(read, data, size));
			CHECK_OK(clReleaseMemObject(ours));
			CHECK_OK(clReleaseMemObject(theirs));
		}
		free(data);
	}
	CHECK_OK(clReleaseCommandQueue(queue));
}

enum { MAX_IMAGE_BYTES = 1 << 16 };

static void compare_images(cl_command_queue queue, cl_mem ours, cl_mem theirs, const cl_image_desc *desc, int has_data)
{
	static char our_pixels[MAX_IMAGE_BYTES], their_pixels[MAX_IMAGE_BYTES];
	const size_t origin[3] = {0}, region[] = {desc->image_width, desc->image_height, desc->image_depth};
	compare_memory(ours, theirs);
	for (cl_image_info name = CL_IMAGE_ELEMENT_SIZE; name <= CL_IMAGE_HEIGHT; name++) CHECK_SAME(size_t, clGetImageInfo, name);
	CHECK_OK(clEnqueueReadImage(queue, ours, CL_TRUE, origin, region, 0, 0, our_pixels, 0, NULL, NULL));
	CHECK_OK(clEnqueueReadImage(queue, theirs, CL_TRUE, origin, region, 0, 0, their_pixels, 0, NULL, NULL));
	CHECK(!has_data || !memcmp(our_pixels, their_pixels, region[0] * region[1] * region[2] * INFO(size_t, clGetImageInfo, ours, CL_IMAGE_ELEMENT_SIZE)));
	CHECK_OK(clReleaseMemObject(ours));
	CHECK_OK(clReleaseMemObject(theirs));
}

static void images(void)
{
	const cl_command_queue queue = new_queue(0);
	const struct {
		cl_image_format format;
		size_t pixel;
	} formats[] = {{{CL_RGBA, CL_UNORM_INT8}, 4}, {{CL_RGBA, CL_FLOAT}, 16}, {{CL_RGBA, CL_SIGNED_INT16}, 8}};
	void *pixels = random_bytes(MAX_IMAGE_BYTES);
	for (int i = 0; i < ROUNDS; i++) {
		const size_t which = random_below(COUNT(formats));
		const cl_image_format *format = random_below(16) ? &formats[which].format : NULL;
		const cl_mem_flags flags = random_flags();
		void *data = flags & CL_MEM_COPY_HOST_PTR ? pixels : NULL;
		const int flat = random_below(2);
		cl_image_desc d = {.image_type = flat ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D, .image_width = 1 + random_below(12), .image_height = 1 + random_below(12), .image_depth = flat ? 1 : 2 + random_below(5)};
		if (data && random_below(2)) d.image_row_pitch = (d.image_width + random_below(4)) * formats[which].pixel;
		if (!flat && random_below(2)) d.image_slice_pitch = d.image_row_pitch * (d.image_height + random_below(4));
		const cl_mem_properties list[] = {random_below(8) ? 0 : 0x7777, 1, 0};

		cl_mem ours, theirs;
		if (BOTH(ours, theirs, clCreateImage, context, flags, format, &d, data)) compare_images(queue, ours, theirs, &d, !!data);
		if (BOTH(ours, theirs, clCreateImageWithProperties, context, list, flags, format, &d, data)) compare_images(queue, ours, theirs, &d, !!data);
		if (flat ? BOTH(ours, theirs, clCreateImage2D, context, flags, format, d.image_width, d.image_height, d.image_row_pitch, data)
		         : BOTH(ours, theirs, clCreateImage3D, context, flags, format, d.image_width, d.image_height, d.image_depth, d.image_row_pitch, d.image_slice_pitch, data))
			compare_images(queue, ours, theirs, &d, !!data);
	}
	free(pixels);
	CHECK_OK(clReleaseCommandQueue(queue));
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {{"queues", queues}, {"samplers", samplers}, {"buffers", buffers}, {"images", images}};
	CHECK_EQUAL(argc, 2);
	run_without_leaks(cases, COUNT(cases), argv[1]);
	CHECK(outcomes[0] > ROUNDS / 10 && outcomes[1] > ROUNDS / 10);
	return 0;
}
