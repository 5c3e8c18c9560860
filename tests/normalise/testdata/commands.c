// Usage: commands CASE
// Checks what translated commands do and when. A command that waits for too much hangs the program.
#include <pthread.h>

#include "native.h"

static const cl_command_queue_properties orders[] = {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};

static cl_mem new_buffer(size_t size, void *data)
{
	return CREATE(clCreateBuffer, context, data ? CL_MEM_COPY_HOST_PTR : 0, size, data);
}

static cl_event new_user_event(void) { return CREATE(clCreateUserEvent, context); }

static void complete_user_event(cl_event gate)
{
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clReleaseEvent(gate));
}

static void await(cl_event event)
{
	CHECK_OK(clWaitForEvents(1, &event));
	CHECK_OK(clReleaseEvent(event));
}

static void close_queue(cl_command_queue queue)
{
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseCommandQueue(queue));
}

// Enqueues a command that waits for gate, unless that is NULL.
static cl_event some_command(cl_command_queue queue, cl_event gate)
{
	static const char byte;
	const cl_mem buffer = new_buffer(1, NULL);
	cl_event event;
	CHECK_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1, &byte, !!gate, gate ? &gate : NULL, &event));
	CHECK_OK(clReleaseMemObject(buffer));
	return event;
}

static void compare_fill(cl_command_queue queue, size_t size)
{
	char *before = random_bytes(size), *pattern = random_bytes(256), *our_bytes = malloc(size), *their_bytes = malloc(size);
	const cl_mem ours = new_buffer(size, before), theirs = new_buffer(size, before);
	const size_t width = random_below(10) ? (size_t)1 << random_below(8) : random_below(257), unit = width && random_below(10) ? width : 1;
	const size_t offset = random_below(size / 2 + 1) / unit * unit, length = (1 + random_below(size * 2 / 3 / unit + 1)) * unit;
	cl_event event = NULL, *wanted = random_below(2) ? &event : NULL;

	const cl_int status = NATIVE(clEnqueueFillBuffer)(queue, theirs, pattern, width, offset, length, 0, NULL, NULL);
	CHECK_EQUAL(clEnqueueFillBuffer(queue, ours, pattern, width, offset, length, 0, NULL, wanted), status);
	memset(pattern, 0, 256);
	CHECK_EQUAL(event != NULL, wanted && status == CL_SUCCESS);
	if (!event) CHECK_OK(clFinish(queue));
	CHECK_OK(clEnqueueReadBuffer(queue, ours, CL_TRUE, 0, size, our_bytes, !!event, event ? &event : NULL, NULL));
	CHECK_OK(clFinish(queue));
	CHECK_OK(clEnqueueReadBuffer(queue, theirs, CL_TRUE, 0, size, their_bytes, 0, NULL, NULL));
	CHECK(!memcmp(our_bytes, their_bytes, size));

	if (event) await(event);
	CHECK_OK(clReleaseMemObject(ours));
	CHECK_OK(clReleaseMemObject(theirs));
	free(before), free(pattern), free(our_bytes), free(their_bytes);
}

static void fills(void)
{
	for (size_t i = 0; i < COUNT(orders); i++) {
		const cl_command_queue queue = new_queue(orders[i]);
		for (int round = 0; round < 150; round++) compare_fill(queue, 1 + random_below((size_t)1 << (6 + random_below(16))));
		close_queue(queue);
	}
}

static void fill_waits_but_does_not_block(void)
{
	enum { SIZE = 1 << 20 };
	static char bytes[SIZE];
	for (size_t i = 0; i < COUNT(orders); i++) {
		const cl_command_queue queue = new_queue(orders[i]), other = new_queue(0);
		const cl_mem whole = new_buffer(SIZE, memset(bytes, 0, SIZE));
		const cl_mem half = CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){SIZE / 2, SIZE / 2});
		cl_event gate = new_user_event(), filled, nothing;
		CHECK_OK(clEnqueueFillBuffer(queue, half, "ab", 2, 0, SIZE / 2, 1, &gate, &filled));
		CHECK_OK(clEnqueueFillBuffer(other, whole, "x", 1, 0, 0, 1, &gate, &nothing));
		check_pending(queue, filled);
		check_pending(other, nothing);
		complete_user_event(gate);
		await(filled), await(nothing);
		CHECK_OK(clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, SIZE, bytes, 0, NULL, NULL));
		for (size_t at = 0; at < SIZE; at++) CHECK_EQUAL(bytes[at], at < SIZE / 2 ? 0 : "ab"[at % 2]);
		CHECK_OK(clReleaseMemObject(half));
		CHECK_OK(clReleaseMemObject(whole));
		close_queue(queue), close_queue(other);
	}
}

static void check_follows_earlier_commands(cl_command_queue queue, int newer)
{
	cl_event gate = new_user_event(), earlier = some_command(queue, gate), marker;
	CHECK_OK(newer ? clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) : clEnqueueMarker(queue, &marker));
	CHECK_EQUAL(INFO(cl_command_type, clGetEventInfo, marker, CL_EVENT_COMMAND_TYPE), CL_COMMAND_MARKER);
	check_pending(queue, marker);
	complete_user_event(gate);
	await(marker), await(earlier);
}

static void markers(void)
{
	for (size_t i = 0; i < COUNT(orders); i++) {
		const cl_command_queue queue = new_queue(orders[i]);
		check_follows_earlier_commands(queue, 0);
		check_follows_earlier_commands(queue, 1);

		cl_event gates[] = {new_user_event(), new_user_event()}, unrelated = new_user_event(), marker;
		// In an out-of-order queue, a translated marker neither blocks later commands nor waits for earlier ones.
		// PoCL's own marker does wait.
		const int independent = orders[i] && !((fake_object *)queue)->dispatch[CLMUX_clEnqueueMarkerWithWaitList];
		const cl_event earlier = some_command(queue, independent ? unrelated : NULL);
		CHECK_OK(clEnqueueMarkerWithWaitList(queue, 2, gates, NULL));
		CHECK_OK(clEnqueueMarkerWithWaitList(queue, 2, gates, &marker));
		if (independent) await(some_command(queue, NULL));
		complete_user_event(gates[0]);
		check_pending(queue, marker);
		complete_user_event(gates[1]);
		await(marker);
		complete_user_event(unrelated);
		await(earlier);
		CHECK_OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
		close_queue(queue);
	}
}

static void barriers(void)
{
	enum { OLD, OLD_LIST, NEW, NEW_LIST, NEW_EVENT, NEW_LIST_EVENT, FORMS };
	for (size_t i = 0; i < COUNT(orders) * FORMS; i++) {
		const int form = i % FORMS, has_list = form % 2;
		const cl_command_queue queue = new_queue(orders[i / FORMS]);
		cl_event gate = new_user_event(), earlier = some_command(queue, has_list ? NULL : gate), barrier = NULL;
		if (form == OLD) CHECK_OK(clEnqueueBarrier(queue));
		else if (form == OLD_LIST) CHECK_OK(clEnqueueWaitForEvents(queue, 1, &gate));
		else CHECK_OK(clEnqueueBarrierWithWaitList(queue, has_list, has_list ? &gate : NULL, form >= NEW_EVENT ? &barrier : NULL));
		const cl_event later = some_command(queue, NULL);
		check_pending(queue, later);
		if (form >= NEW_EVENT) check_pending(queue, barrier);
		complete_user_event(gate);
		await(later), await(earlier);
		if (barrier) await(barrier);
		close_queue(queue);
	}
}

static void bad_wait_lists(void)
{
	const cl_command_queue queue = new_queue(0);
	const cl_mem buffer = new_buffer(4, NULL);
	cl_event gate = new_user_event(), none = NULL, event = NULL;
	const struct {
		cl_uint count;
		const cl_event *events;
	} lists[] = {{1, NULL}, {0, &gate}, {1, &none}};
	for (size_t i = 0; i < COUNT(lists); i++) {
		const cl_int status = NATIVE(clEnqueueFillBuffer)(queue, buffer, "x", 1, 0, 4, lists[i].count, lists[i].events, &event);
		CHECK_EQUAL(status, CL_INVALID_EVENT_WAIT_LIST);
		CHECK_EQUAL(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 4, lists[i].count, lists[i].events, &event), status);
		CHECK_EQUAL(clEnqueueMarkerWithWaitList(queue, lists[i].count, lists[i].events, &event), status);
		CHECK_EQUAL(clEnqueueBarrierWithWaitList(queue, lists[i].count, lists[i].events, &event), status);
	}
	CHECK(!event);
	complete_user_event(gate);
	CHECK_OK(clReleaseMemObject(buffer));
	close_queue(queue);
}

static void task(void)
{
	const char *source = "kernel void k(global int *n) { atomic_add(n, 100 * get_global_size(0) + 10 * get_local_size(0) + get_work_dim()); }";
	const cl_command_queue queue = new_queue(0);
	const cl_program program = CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
	CHECK_OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	const cl_kernel kernel = CREATE(clCreateKernel, program, "k");
	cl_int sum = 0;
	const cl_mem buffer = new_buffer(sizeof sum, &sum);
	CHECK_EQUAL(clEnqueueTask(queue, kernel, 0, NULL, NULL), NATIVE(clEnqueueTask)(queue, kernel, 0, NULL, NULL));
	CHECK_OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
	cl_event gate = new_user_event(), ran;
	CHECK_OK(clEnqueueTask(queue, kernel, 1, &gate, &ran));
	check_pending(queue, ran);
	complete_user_event(gate);
	await(ran);
	CHECK_OK(NATIVE(clEnqueueTask)(queue, kernel, 0, NULL, NULL));
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL));
	CHECK_EQUAL(sum, 2 * 111);
	CHECK_OK(clReleaseMemObject(buffer));
	CHECK_OK(clReleaseKernel(kernel));
	CHECK_OK(clReleaseProgram(program));
	close_queue(queue);
}

static void platform_calls(void)
{
	CHECK_EQUAL(clRetainDevice(device), NATIVE(clRetainDevice)(device));
	CHECK_EQUAL(clReleaseDevice(device), NATIVE(clReleaseDevice)(device));
	CHECK_EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT), 1);
	CHECK_EQUAL(clUnloadPlatformCompiler(platform), NATIVE(clUnloadPlatformCompiler)(platform));
	const char *name = "clIcdGetPlatformIDsKHR";
	CHECK(clGetExtensionFunctionAddressForPlatform(platform, name) == NATIVE(clGetExtensionFunctionAddressForPlatform)(platform, name));
	CHECK(!clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchFunction"));
}

static void *fill_in_turn(void *number)
{
	seed += (uintptr_t)number;
	const cl_command_queue queue = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
	for (int round = 0; round < 10; round++) compare_fill(queue, 1 + random_below(300000));
	close_queue(queue);
	return NULL;
}

static void threads(void)
{
	pthread_t all[16];
	for (uintptr_t i = 0; i < COUNT(all); i++) CHECK_OK(pthread_create(&all[i], NULL, fill_in_turn, (void *)i));
	for (size_t i = 0; i < COUNT(all); i++) CHECK_OK(pthread_join(all[i], NULL));
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {
		{"fills", fills}, {"fill-waits", fill_waits_but_does_not_block}, {"markers", markers}, {"barriers", barriers},
		{"bad-lists", bad_wait_lists}, {"task", task}, {"platform", platform_calls}, {"threads", threads},
	};
	CHECK_EQUAL(argc, 2);
	return run_without_leaks(cases, COUNT(cases), argv[1]);
}
