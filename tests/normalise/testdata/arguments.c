// Usage: arguments CASE
// Checks what reaches a fake driver for a translated call, and what is refused before it.
#include "device.h"

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *);

static fake_recorder seen;

static void record(void)
{
	seen.calls = 0;
	((fake_platform *)platform)->recorder = &seen;
}

// Makes a call that leaves its result in `status`. Requires that the driver saw exactly one call, of target, whose
// arguments begin with the given ones.
#define CHECK_BECOMES(call, target, ...)                                                    \
	do {                                                                                \
		const uint64_t wanted[] = {__VA_ARGS__};                                    \
		record();                                                                   \
		call;                                                                       \
		CHECK_EQUAL(seen.calls, 1);                                                 \
		CHECK_EQUAL(seen.first.slot, CLMUX_##target);                               \
		CHECK(!memcmp(seen.first.args, wanted, sizeof wanted));                     \
		CHECK_EQUAL(status, seen.first.status);                                     \
	} while (0)
#define CHECK_STOPPED(code, ...) do { record(); CHECK_REFUSED(code, __VA_ARGS__); CHECK_EQUAL(seen.calls, 0); } while (0)
#define AT(pointer) ((uintptr_t)(pointer))
#define LIST(...) ((const cl_ulong[]){__VA_ARGS__, 0})

static const cl_ulong wide = 0x1234567800000002;
static const cl_image_format format = {CL_R, CL_FLOAT};
static cl_int status;

static void properties(void)
{
	CHECK_BECOMES(clCreateCommandQueueWithProperties(context, device, LIST(CL_QUEUE_PROPERTIES, wide), &status), clCreateCommandQueue, AT(context), AT(device), wide);
	CHECK_STOPPED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, context, device, LIST(CL_QUEUE_SIZE, 64, CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | 1));
	CHECK_STOPPED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, context, device, LIST(CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR));
	CHECK_STOPPED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, context, device, LIST(CL_QUEUE_THROTTLE_KHR, CL_QUEUE_THROTTLE_LOW_KHR));
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateCommandQueueWithProperties, context, device, LIST(CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT));
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateCommandQueueWithProperties, context, device, LIST(CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0));
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateCommandQueueWithProperties, context, device, LIST(CL_QUEUE_PROPERTIES + (1ull << 32), 0));
	CHECK(!clCreateCommandQueueWithProperties(context, device, LIST(1, 1), NULL));

	CHECK_BECOMES(clCreateSamplerWithProperties(context, NULL, &status), clCreateSampler, AT(context), CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateSamplerWithProperties, context, LIST(CL_SAMPLER_NORMALIZED_COORDS, 2));
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateSamplerWithProperties, context, LIST(CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP + (1ull << 32)));
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateSamplerWithProperties, context, LIST(CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR + 1));
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateSamplerWithProperties, context, LIST(CL_SAMPLER_MIP_FILTER_MODE, CL_FILTER_LINEAR));

	CHECK_BECOMES(clCreateBufferWithProperties(context, LIST(0), wide, 5, &seen, &status), clCreateBuffer, AT(context), wide, 5, AT(&seen));
	CHECK_STOPPED(CL_INVALID_PROPERTY, clCreateBufferWithProperties, context, LIST(1, 0), 0, 5, NULL);
}

static void images(void)
{
	cl_image_desc d = {CL_MEM_OBJECT_IMAGE3D, 2, 3, 4, 5, 6, 7, 0, 0, {NULL}};
	CHECK_BECOMES(clCreateImage(context, wide, &format, &d, &seen, &status), clCreateImage3D, AT(context), wide, AT(&format), 2, 3, 4, 6, 7, AT(&seen));
	d.image_type = CL_MEM_OBJECT_IMAGE2D;
	CHECK_BECOMES(clCreateImageWithProperties(context, NULL, wide, &format, &d, &seen, &status), clCreateImage2D, AT(context), wide, AT(&format), 2, 3, 6, AT(&seen));
	CHECK_STOPPED(CL_INVALID_PROPERTY, clCreateImageWithProperties, context, LIST(1, 0), 0, &format, &d, &seen);
	CHECK_STOPPED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &format, &d, NULL);
	CHECK_STOPPED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &format, NULL, NULL);
	CHECK_STOPPED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, context, 0, NULL, &d, &seen);
	const cl_image_desc unsupported[] = {
		{.image_type = CL_MEM_OBJECT_IMAGE1D}, {.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY}, {.image_type = CL_MEM_OBJECT_IMAGE3D, .buffer = (cl_mem)context},
		{.image_type = CL_MEM_OBJECT_IMAGE2D, .num_mip_levels = 2}, {.image_type = CL_MEM_OBJECT_IMAGE2D, .num_samples = 2},
	};
	for (size_t i = 0; i < COUNT(unsupported); i++) CHECK_STOPPED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &format, &unsupported[i], NULL);
	d.buffer = (cl_mem)context;
	CHECK_STOPPED(CL_INVALID_OPERATION, clCreateImage, context, 0, &format, &d, NULL);

	enum { GL_1D = 0x0DE0, GL_2D, GL_3D = 0x806F, GL_RECTANGLE = 0x84F5, GL_CUBE_MAP = 0x8513, GL_POSITIVE_X = 0x8515, GL_NEGATIVE_Z = 0x851A };
	const cl_GLenum flat[] = {GL_2D, GL_RECTANGLE, GL_POSITIVE_X, GL_NEGATIVE_Z};
	for (size_t i = 0; i < COUNT(flat); i++) CHECK_BECOMES(clCreateFromGLTexture(context, wide, flat[i], 1, 2, &status), clCreateFromGLTexture2D, AT(context), wide, flat[i], 1, 2);
	CHECK_BECOMES(clCreateFromGLTexture(context, wide, GL_3D, 1, 2, &status), clCreateFromGLTexture3D, AT(context), wide, GL_3D, 1, 2);
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateFromGLTexture, context, 0, GL_1D, 0, 2);
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateFromGLTexture, context, 0, GL_CUBE_MAP, 0, 2);
}

static void old_calls(void)
{
	const cl_command_queue queue = (cl_command_queue)context;
	cl_event event = (cl_event)context, none = NULL;
	CHECK_BECOMES(clCreateCommandQueue(context, device, 0, &status), clCreateCommandQueueWithProperties, AT(context), AT(device), 0);
	CHECK_STOPPED(CL_INVALID_VALUE, clCreateCommandQueue, context, device, CL_QUEUE_ON_DEVICE | 1);
	CHECK_STOPPED(CL_INVALID_IMAGE_SIZE, clCreateImage2D, context, 0, &format, 0, 1, 0, NULL);
	CHECK_STOPPED(CL_INVALID_IMAGE_SIZE, clCreateImage3D, context, 0, &format, 2, 2, 1, 0, 0, NULL);
	CHECK_EQUAL(clEnqueueMarker(queue, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueWaitForEvents(queue, 0, &event), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueWaitForEvents(queue, 1, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueWaitForEvents(queue, 1, &none), CL_INVALID_EVENT);
	CHECK_BECOMES(status = clEnqueueWaitForEvents(queue, 1, &event), clEnqueueBarrierWithWaitList, AT(queue), 1, AT(&event), 0);
}

// Calls the core functions that began as extensions. The first call of each looks up the extension function, which
// the driver cannot answer while it is recording.
static void call_former_extensions(cl_int created, cl_int queried)
{
	size_t size;
	clCreateProgramWithIL(context, "il", 2, &status);
	CHECK_EQUAL(status, created);
	CHECK_EQUAL(clGetKernelSubGroupInfo((cl_kernel)context, device, 1, 0, NULL, 0, NULL, &size), queried);
	CHECK_EQUAL(clGetKernelSuggestedLocalWorkSize((cl_command_queue)context, NULL, 1, NULL, &size, &size), queried);
}

static void no_extensions(void) { call_former_extensions(CL_INVALID_OPERATION, CL_INVALID_OPERATION); }

static void extensions(void)
{
	const cl_ulong *hint = LIST(CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR);
	void *any = context, *program;
	size_t a, b, c;
	call_former_extensions(CL_SUCCESS, CL_INVALID_VALUE);
	CREATE(clCreateCommandQueueWithProperties, context, device, hint);
	CHECK_BECOMES(clCreateCommandQueueWithProperties(context, device, hint, &status), clCreateCommandQueueWithProperties, AT(context), AT(device), AT(hint));
	CHECK_STOPPED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, context, device, LIST(CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | 1));
	CHECK_BECOMES(program = clCreateProgramWithIL(context, &a, 2, &status), clCreateProgramWithIL, AT(context), AT(&a), 2);
	CHECK(program == seen.first.value);
	CHECK_BECOMES(status = clGetKernelSubGroupInfo(any, device, 1, 2, &a, 3, &b, &c), clGetKernelSubGroupInfoKHR, AT(any), AT(device), 1, 2, AT(&a), 3, AT(&b), AT(&c));
	CHECK_BECOMES(status = clGetKernelSuggestedLocalWorkSize(any, any, 2, &a, &b, &c), clGetKernelSuggestedLocalWorkSize, AT(any), AT(any), 2, AT(&a), AT(&b), AT(&c));
}

// Prints the statuses for a root device, a sub-device and something else.
static void devices(void)
{
	cl_device_id all[3] = {[2] = (cl_device_id)context};
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, all, NULL));
	for (size_t i = 0; i < COUNT(all); i++) {
		status = clRetainDevice(all[i]);
		CHECK_EQUAL(clReleaseDevice(all[i]), status);
		printf("status %d\n", status);
	}
}

static void platform_calls(void)
{
	CHECK_OK(clUnloadPlatformCompiler(platform));
	CHECK_EQUAL(clUnloadPlatformCompiler((cl_platform_id)device), CL_INVALID_PLATFORM);
	const fake_identify_fn identify = (fake_identify_fn)clGetExtensionFunctionAddressForPlatform(platform, "clIdentify");
	CHECK(identify && !strcmp(identify(), "fake"));
	CHECK(!clGetExtensionFunctionAddressForPlatform(platform, "clAbsent"));
	CHECK(!clGetExtensionFunctionAddressForPlatform((cl_platform_id)device, "clIdentify"));
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {
		{"properties", properties}, {"images", images}, {"old-calls", old_calls}, {"extensions", extensions},
		{"no-extensions", no_extensions}, {"devices", devices}, {"platform", platform_calls},
	};
	CHECK_EQUAL(argc, 2);
	open_device();
	// Make the loader look up clCreateCommandQueueWithPropertiesKHR before recording starts.
	CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
	run_case(cases, COUNT(cases), argv[1]);
	return 0;
}
