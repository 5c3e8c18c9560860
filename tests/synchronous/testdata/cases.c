// Runs the case that its argument names. Each has two queues.
#include <sys/wait.h>

#include "common.h"
#include "resident.h"

static cl_command_queue first, second;

// Reports whether a read is waited for.
static bool waits(cl_command_queue queue, cl_event awaited, cl_event *event)
{
	static char ran[256];
	static int used;
	const int index = __atomic_fetch_add(&used, 1, __ATOMIC_RELAXED);
	CHECK(index < (int)sizeof ran);
	return read_into(&ran[index], queue, awaited != NULL, &awaited, event);
}

static cl_int number_of(cl_event event, cl_event_info name)
{
	cl_int number;
	CHECK_OK(clGetEventInfo(event, name, sizeof number, &number, NULL));
	return number;
}

static void plain(void)
{
	cl_event event;
	CHECK(waits(first, NULL, NULL));
	CHECK(waits(second, NULL, &event));
	CHECK_EQUAL(number_of(event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_COMPLETE);
	CHECK_OK(clReleaseEvent(event));
}

static void off(void) { CHECK(!waits(first, NULL, NULL)); }

static void references(void)
{
	cl_event event;
	CHECK(waits(first, NULL, &event));
	CHECK_EQUAL(number_of(event, CL_EVENT_REFERENCE_COUNT), 1);
	CHECK_OK(clReleaseEvent(event));
}

static void refusals(void)
{
	cl_event user = new_user_event();
	CHECK_EQUAL(clEnqueueMarker(first, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueMarkerWithWaitList(first, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
	CHECK_EQUAL(clEnqueueMarkerWithWaitList(first, -1, &user, NULL), CL_INVALID_EVENT_WAIT_LIST);
	CHECK_EQUAL(clEnqueueMarkerWithWaitList(NULL, 1, &user, NULL), CL_INVALID_COMMAND_QUEUE);
	CHECK(waits(first, NULL, NULL));
	CHECK_EQUAL(clSetUserEventStatus(user, CL_RUNNING), CL_INVALID_VALUE);
	CHECK(!waits(first, user, NULL));
	CHECK_OK(clSetUserEventStatus(user, CL_COMPLETE));

	cl_event next = new_user_event();
	CHECK_EQUAL(clSetUserEventStatus(user, CL_COMPLETE), CL_INVALID_OPERATION);
	CHECK(!waits(first, next, NULL));
	set_and_release(next);
	CHECK_OK(clReleaseEvent(user));
}

// Both queues use one buffer, which must not tie them together.
static void other_queue(void)
{
	cl_event user = new_user_event();
	CHECK(!waits(first, user, NULL));
	CHECK(waits(second, NULL, NULL));
	CHECK(!waits(first, NULL, NULL));
	set_and_release(user);
	CHECK(waits(first, NULL, NULL));
}

static void finish_after_set(void)
{
	static char ran[1000];
	cl_event user = new_user_event();
	for (size_t i = 0; i < sizeof ran; i++) CHECK(!read_into(&ran[i], first, 1, &user, NULL));
	set_and_release(user);
	CHECK_OK(clFinish(first));
	CHECK(ran[sizeof ran - 1]);
}

static void one_variable(void)
{
	static char ran;
	cl_event user = new_user_event(), event = user;
	CHECK(!read_into(&ran, first, 1, &event, &event));
	CHECK(!waits(second, event, NULL));
	set_and_release(user);
	CHECK(waits(second, event, NULL) && ran);
	CHECK_OK(clReleaseEvent(event));
}

// These leave the first queue stuck.

static void stuck_behind(cl_event event)
{
	CHECK(!waits(first, event, NULL));
	CHECK_OK(clReleaseEvent(event));
	CHECK(!waits(first, NULL, NULL));
	CHECK(waits(second, NULL, NULL));
	fflush(stdout);
	_Exit(0);
}

static void released_unset(void) { stuck_behind(new_user_event()); }
static void fence(void) { stuck_behind(clCreateEventFromGLsyncKHR(context, NULL, NULL)); }

static void set_to_error(void)
{
	cl_event user = new_user_event();
	CHECK_OK(clSetUserEventStatus(user, -1));
	stuck_behind(user);
}

static void released_unused(void)
{
	for (int i = 0; i < 100; i++) CHECK_OK(clReleaseEvent(new_user_event()));
	other_queue();
}

static void failed_kernel(void)
{
	cl_event event;
	CHECK_OK(clEnqueueTask(first, (cl_kernel)buffer, 0, NULL, &event));
	CHECK_EQUAL(number_of(event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_OUT_OF_RESOURCES);
	CHECK(!waits(second, event, NULL));
	_Exit(0);
}

static void failed_kernel_unasked(void)
{
	CHECK_OK(clEnqueueTask(first, (cl_kernel)buffer, 0, NULL, NULL));
	_Exit(0);
}

static int calls;

static void await_calls(int count)
{
	while (__atomic_load_n(&calls, __ATOMIC_ACQUIRE) < count) usleep(100);
}

static void CL_CALLBACK enqueue_from_kernel(void *args)
{
	(void)args;
	waits(second, NULL, NULL);
	__atomic_add_fetch(&calls, 1, __ATOMIC_RELEASE);
}

static void CL_CALLBACK enqueue_from_callback(cl_event event, cl_int status, void *data)
{
	CHECK(event && status == CL_COMPLETE && data == &calls);
	enqueue_from_kernel(NULL);
}

static void in_callback(void)
{
	cl_event ended, held, user = new_user_event();
	CHECK(waits(first, NULL, &ended));
	CHECK_OK(clSetEventCallback(ended, CL_COMPLETE, enqueue_from_callback, &calls));
	await_calls(1);
	CHECK(waits(second, NULL, NULL));
	CHECK(!waits(first, user, &held));
	CHECK_OK(clSetEventCallback(user, CL_COMPLETE, enqueue_from_callback, &calls));
	CHECK_OK(clSetEventCallback(held, CL_COMPLETE, enqueue_from_callback, &calls));
	set_and_release(user);
	CHECK_OK(clWaitForEvents(1, &held));
	await_calls(3);
	CHECK_OK(clReleaseEvent(ended));
	CHECK_OK(clReleaseEvent(held));
}

static void CL_CALLBACK count_call(cl_event event, cl_int status, void *data)
{
	CHECK(event && status == CL_COMPLETE);
	__atomic_add_fetch((int *)data, 1, __ATOMIC_RELEASE);
}

// Without the setting, the callback would be set before the command ends.
static void late_callback(void)
{
	cl_event event;
	CHECK(waits(first, NULL, &event));
	CHECK_EQUAL(clSetEventCallback(event, CL_COMPLETE, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clSetEventCallback(event, CL_QUEUED, count_call, &calls), CL_INVALID_VALUE);
	CHECK_OK(clSetEventCallback(event, CL_COMPLETE, count_call, &calls));
	CHECK_OK(clFinish(first));
	await_calls(1);
	CHECK_OK(clReleaseEvent(event));
	CHECK_EQUAL(calls, 1);
}

static void in_native_kernel(void)
{
	CHECK_OK(clEnqueueNativeKernel(first, enqueue_from_kernel, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
	CHECK_EQUAL(calls, 1);
	CHECK(waits(second, NULL, NULL));
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t holder;
static bool is_locked;

static void CL_CALLBACK take_lock(cl_event event, cl_int status, void *data)
{
	(void)event, (void)status, (void)data;
	// A driver may run a callback on the thread that sets the user event, and no correct program holds the lock there.
	CHECK(!pthread_equal(pthread_self(), holder) || !is_locked);
	CHECK_OK(pthread_mutex_lock(&lock));
	__atomic_add_fetch(&calls, 1, __ATOMIC_RELEASE);
	CHECK_OK(pthread_mutex_unlock(&lock));
}

static void callback_needs_lock(void)
{
	cl_event held, user = new_user_event();
	holder = pthread_self();
	CHECK(!waits(first, user, &held));
	CHECK_OK(clSetEventCallback(held, CL_COMPLETE, take_lock, NULL));
	set_and_release(user);
	CHECK_OK(pthread_mutex_lock(&lock));
	is_locked = true;
	waits(first, NULL, NULL);
	is_locked = false;
	CHECK_OK(pthread_mutex_unlock(&lock));
	CHECK_OK(clFinish(first));
	await_calls(1);
	CHECK_OK(clReleaseEvent(held));
}

static void CL_CALLBACK free_under_lock(cl_command_queue queue, cl_uint count, void **pointers, void *data)
{
	(void)queue, (void)count, (void)pointers;
	take_lock(NULL, CL_COMPLETE, data);
}

static void free_needs_lock(void)
{
	holder = pthread_self();
	CHECK_OK(pthread_mutex_lock(&lock));
	is_locked = true;
	CHECK_OK(clEnqueueSVMFree(first, 0, NULL, free_under_lock, NULL, 0, NULL, NULL));
	CHECK(!waits(first, NULL, NULL));
	is_locked = false;
	CHECK_OK(pthread_mutex_unlock(&lock));
	CHECK_OK(clFinish(first));
	await_calls(1);
	CHECK(waits(first, NULL, NULL));
}

static void after_callbacks(void)
{
	cl_event held, user = new_user_event();
	CHECK(!waits(first, user, &held));
	CHECK_EQUAL(clSetEventCallback(held, CL_QUEUED, take_lock, NULL), CL_INVALID_VALUE);
	set_and_release(user);
	CHECK_OK(clReleaseEvent(held));
	callback_needs_lock();
	CHECK(waits(first, NULL, NULL));
}

// The functions are never called, so any addresses serve.
static void many_callbacks(void)
{
	for (uintptr_t address = 1; address <= 40; address++) CHECK_OK(clSetMemObjectDestructorCallback(buffer, (clmux_mem_destructor_callback)address, NULL));
	off();
}

static void *look_up(const char *name)
{
	void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
	CHECK(function);
	return function;
}

static void extension_command(void)
{
	__typeof__(clEnqueueMarkerWithWaitList) *marker = look_up("clEnqueueMarkerFAKE");
	cl_event event, user = new_user_event();
	CHECK_OK(marker(first, 1, &user, &event));
	CHECK(!waits(second, event, NULL));
	CHECK(!waits(first, NULL, NULL));
	set_and_release(user);
	CHECK_OK(clReleaseEvent(event));

	CHECK_OK(marker(first, 0, NULL, &event));
	CHECK(waits(second, event, NULL));
	CHECK_OK(clReleaseEvent(event));

	CHECK_OK(marker(first, 0, NULL, &event));
	CHECK_OK(clEnqueueWaitForEvents(second, 1, &event));
	CHECK(waits(second, NULL, NULL));
	CHECK_OK(clReleaseEvent(event));
}

static void extension_queue(void)
{
	__typeof__(clCreateCommandQueueWithProperties) *create = look_up("clCreateQueueFAKE");
	finish_and_release(first);
	first = create(context, device, NULL, NULL);
	other_queue();
}

static cl_event awaited_by_rival;

static void *enqueue_as_rival(void *unused)
{
	CHECK(!waits(first, awaited_by_rival, NULL));
	return unused;
}

static void run_rival(void)
{
	pthread_t rival;
	CHECK_OK(pthread_create(&rival, NULL, enqueue_as_rival, NULL));
	CHECK_OK(pthread_join(rival, NULL));
}

// Another thread uses the queue while this one is inside the driver.
static void shared_queue(void)
{
	void (*interrupt_next)(fake_fn before, fake_fn after) = look_up("clInterruptNextFAKE");
	cl_event user = new_user_event();
	interrupt_next(NULL, run_rival);
	CHECK(!waits(first, user, NULL));
	set_and_release(user);

	awaited_by_rival = new_user_event();
	interrupt_next(run_rival, NULL);
	CHECK(!waits(first, NULL, NULL));
	set_and_release(awaited_by_rival);
}

static void semaphores(void)
{
	CHECK(!clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueWaitSignalAMD"));
	plain();
	look_up("clEnqueueWaitSemaphoresKHR");
	off();
}

static void forked(void)
{
	cl_event user = new_user_event();
	CHECK(!waits(first, user, NULL));
	const pid_t child = fork();
	CHECK(!waits(first, NULL, NULL));
	set_and_release(user);
	CHECK(waits(first, NULL, NULL));
	int status;
	CHECK(!child || (waitpid(child, &status, 0) == child && status == 0));
}

static void repeat(int times)
{
	for (char ran; times > 0; times--) {
		cl_command_queue queue = new_queue(0);
		cl_event held, user = new_user_event();
		ran = 0;
		CHECK(!read_into(&ran, queue, 1, &user, &held));
		set_and_release(user);
		CHECK(read_into(&ran, queue, 1, &held, NULL));
		CHECK_OK(clReleaseEvent(held));
		CHECK_OK(clReleaseCommandQueue(queue));
	}
}

static void growth(void)
{
	repeat(500);
	const long before = resident_kib();
	repeat(8000);
	printf("growth %ld\n", resident_kib() - before);
}

#define CASE(name) {#name, name}

int main(int count, char **args)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		CASE(plain), CASE(off), CASE(references), CASE(refusals), CASE(other_queue), CASE(one_variable), CASE(released_unset), CASE(fence),
		CASE(set_to_error), CASE(released_unused), CASE(failed_kernel), CASE(in_callback), CASE(in_native_kernel), CASE(callback_needs_lock), CASE(free_needs_lock),
		CASE(after_callbacks), CASE(many_callbacks), CASE(extension_command), CASE(extension_queue), CASE(semaphores), CASE(forked), CASE(growth),
		CASE(finish_after_set), CASE(late_callback), CASE(shared_queue), CASE(failed_kernel_unasked),
	};
	CHECK_EQUAL(count, 2);
	start();
	first = new_queue(0), second = new_queue(0);
	size_t i = 0;
	while (strcmp(cases[i].name, args[1])) CHECK(++i < sizeof cases / sizeof *cases);
	cases[i].run();
	CHECK_OK(clFlush(second));
	finish_and_release(first);
	finish_and_release(second);
	return 0;
}
