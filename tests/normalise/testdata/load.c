// Usage: load CASE
// Checks that translated calls leak nothing and leave the process state alone. The driver is counter.c.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counter.h"
#include "device.h"
#include "resident.h"

static void *any; // the platform, which serves as a handle of any type
static counter *driver;

enum { KINDS = 16 };

static void call_kind(int kind)
{
	static const cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
	static const cl_image_format format = {CL_R, CL_FLOAT};
	const cl_event list[] = {any};
	cl_event event = NULL;
	cl_name_version names[2];
	switch (kind % KINDS) {
	case 0: CREATE(clCreateCommandQueueWithProperties, any, any, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 2, 0}); break;
	case 1: CREATE(clCreateSamplerWithProperties, any, NULL); break;
	case 2: CHECK_OK(clReleaseMemObject(CREATE(clCreateBufferWithProperties, any, NULL, 0, 1, NULL))); break;
	case 3: CREATE(clCreateImageWithProperties, any, NULL, 0, &format, &desc, NULL); break;
	case 4: CREATE(clCreateFromGLTexture, any, 0, 0x0DE1, 0, 1); break;
	case 5: CREATE(clCreateProgramWithIL, any, "il", 2); break;
	case 6: CHECK_OK(clRetainDevice(device)); break;
	case 7: CHECK_OK(clUnloadPlatformCompiler(any)); break;
	case 8: CHECK(clGetExtensionFunctionAddressForPlatform(any, "counter") == driver); break;
	case 9: CHECK_OK(clEnqueueTask(any, any, 0, NULL, NULL)); break;
	case 10: CHECK_OK(clEnqueueMarkerWithWaitList(any, 1, list, &event)); break;
	case 11: CHECK_OK(clEnqueueBarrierWithWaitList(any, 1, list, &event)); break;
	case 12: CHECK_OK(clEnqueueFillBuffer(any, any, "ab", 2, 0, 200000, 1, list, &event)); break;
	case 13: CHECK_EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT), 1); break;
	case 14: CHECK_EQUAL(INFO(cl_version, clGetPlatformInfo, any, CL_PLATFORM_NUMERIC_VERSION), CL_MAKE_VERSION(1, 0, 0)); break;
	case 15: CHECK_OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof *names, names, NULL)); break;
	}
	if (event) CHECK_OK(clReleaseEvent(event));
}

// If one kind of call leaked 8 bytes, memory would grow by 488 KiB.
static void million(void)
{
	for (int i = 0; i < 20000; i++) call_kind(i);
	resident_kib();
	const long before = resident_kib();
	for (int i = 0; i < 1000000; i++) call_kind(i);
	printf("grew %ld\n", resident_kib() - before);
}

static void *call_and_check_signals(void *number)
{
	char memory[1 << 16];
	sigset_t mask, mask_after;
	stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory}, stack_after;
	sigemptyset(&mask);
	sigaddset(&mask, 1 + (uintptr_t)number);
	CHECK_OK(pthread_sigmask(SIG_SETMASK, &mask, NULL));
	CHECK_OK(pthread_sigmask(SIG_SETMASK, NULL, &mask));
	if ((uintptr_t)number % 2) CHECK_OK(sigaltstack(&stack, NULL));
	CHECK_OK(sigaltstack(NULL, &stack));
	for (int i = 0; i < 2000; i++) {
		call_kind(i + (uintptr_t)number);
		if (i % 1999) continue;
		CHECK_OK(pthread_sigmask(SIG_SETMASK, NULL, &mask_after));
		for (int signal = 1; signal < NSIG; signal++) CHECK_EQUAL(sigismember(&mask_after, signal), sigismember(&mask, signal));
		CHECK_OK(sigaltstack(NULL, &stack_after));
		CHECK_EQUAL(stack_after.ss_flags, stack.ss_flags);
		CHECK(stack.ss_flags & SS_DISABLE || stack_after.ss_sp == stack.ss_sp);
	}
	CHECK_OK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
	return NULL;
}

static void threads(void)
{
	struct sigaction before[NSIG] = {0}, after;
	pthread_t all[16];
	for (int signal = 1; signal < NSIG; signal++) sigaction(signal, NULL, &before[signal]);
	for (uintptr_t i = 0; i < COUNT(all); i++) CHECK_OK(pthread_create(&all[i], NULL, call_and_check_signals, (void *)i));
	for (size_t i = 0; i < COUNT(all); i++) CHECK_OK(pthread_join(all[i], NULL));
	for (int signal = 1; signal < NSIG; signal++) {
		if (sigaction(signal, NULL, &after) == 0) CHECK(after.sa_handler == before[signal].sa_handler && after.sa_flags == before[signal].sa_flags);
	}
}

static void *call_forever(void *unused)
{
	for (int i = 0;; i++) call_kind(i);
	return unused;
}

static void forks(void)
{
	pthread_t busy;
	CHECK_OK(pthread_create(&busy, NULL, call_forever, NULL));
	for (int i = 0; i < 20; i++) {
		int status;
		const pid_t child = fork();
		if (child == 0) {
			for (int kind = 0; kind < KINDS; kind++) call_kind(kind);
			CHECK_OK(clFlush(any));
			_exit(0);
		}
		CHECK(waitpid(child, &status, 0) == child && status == 0);
		call_kind(i);
	}
	_exit(0);
}

static void huge_fill(void)
{
	CHECK_OK(clEnqueueFillBuffer(any, any, "abcd", 4, 0, SIZE_MAX - 3, 0, NULL, NULL));
	CHECK_EQUAL(driver->largest_buffer, 1 << 16);
	CHECK_EQUAL(driver->copies, 8 * sizeof(size_t) - 16 + 1);
	CHECK_EQUAL(clEnqueueFillBuffer(any, any, "abcd", 4, 4, SIZE_MAX - 3, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueFillBuffer(any, any, NULL, 4, 0, 4, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueFillBuffer(any, NULL, "abcd", 4, 0, 4, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
}

static cl_int enqueue(int form, cl_event *event)
{
	const cl_event list[] = {any};
	switch (form) {
	case 0: return clEnqueueFillBuffer(any, any, "a", 1, 0, 1 << 20, 1, list, event);
	case 1: return clEnqueueFillBuffer(any, any, "a", 1, 0, 0, 1, list, event);
	case 2: return clEnqueueMarkerWithWaitList(any, 1, list, event);
	case 3: return clEnqueueBarrierWithWaitList(any, 1, list, event);
	default: return clEnqueueBarrierWithWaitList(any, 0, NULL, event);
	}
}

// Each of the driver's calls fails in turn.
static void failures(void)
{
	for (int form = 0; form < 10; form++) {
		driver->queue_bits = form % 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
		cl_event event = NULL;
		for (int failing = 1; !event; failing++) {
			driver->calls_to_failure = failing;
			const cl_int status = enqueue(form / 2, &event);
			CHECK_EQUAL(status, driver->calls_to_failure ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
			CHECK_EQUAL(event != NULL, status == CL_SUCCESS);
			CHECK_EQUAL(driver->alive, status == CL_SUCCESS);
		}
		CHECK_OK(clReleaseEvent(event));
	}
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {{"million", million}, {"threads", threads}, {"forks", forks}, {"huge-fill", huge_fill}, {"failures", failures}};
	CHECK_EQUAL(argc, 2);
	open_device();
	any = platform;
	CHECK(driver = clGetExtensionFunctionAddressForPlatform(any, "counter"));
	run_case(cases, COUNT(cases), argv[1]);
	CHECK_EQUAL(driver->alive, 0);
	return 0;
}
