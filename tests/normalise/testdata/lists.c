// Usage: lists CASE
// Checks that objects of counting.c show the property lists that they were made with.
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"
#include "resident.h"

typedef enum { QUEUE, BUFFER, SAMPLER, TYPES } type;

// An object, with the list that it must show.
typedef struct {
	type type;
	void *handle;
	size_t length;
	cl_properties list[7];
} object;

static cl_int ask(const object *o, size_t size, void *value, size_t *size_ret)
{
	if (o->type == QUEUE) return clGetCommandQueueInfo(o->handle, CL_QUEUE_PROPERTIES_ARRAY, size, value, size_ret);
	if (o->type == BUFFER) return clGetMemObjectInfo(o->handle, CL_MEM_PROPERTIES, size, value, size_ret);
	return clGetSamplerInfo(o->handle, CL_SAMPLER_PROPERTIES, size, value, size_ret);
}

static void check(const object *o)
{
	cl_properties shown[COUNT(o->list)];
	size_t size = 99;
	CHECK_OK(ask(o, sizeof shown, shown, &size));
	CHECK_EQUAL(size, o->length * sizeof *shown);
	CHECK(!memcmp(shown, o->list, size));
}

static void retain(const object *o)
{
	CHECK_OK(o->type == QUEUE ? clRetainCommandQueue(o->handle) : o->type == BUFFER ? clRetainMemObject(o->handle) : clRetainSampler(o->handle));
}

static void release(const object *o)
{
	CHECK_OK(o->type == QUEUE ? clReleaseCommandQueue(o->handle) : o->type == BUFFER ? clReleaseMemObject(o->handle) : clReleaseSampler(o->handle));
}

// How an object is created. Each number from SOME_LIST up gives a different list, if the type has properties.
enum { OLD_CALL, NULL_LIST, EMPTY_LIST, SOME_LIST };

static object make(type type, unsigned how)
{
	object o = {type, .length = how >= EMPTY_LIST};
	if (how >= SOME_LIST && type == QUEUE) o = (object){type, NULL, 3, {CL_QUEUE_PROPERTIES, (cl_ulong)how << 32}};
	if (how >= SOME_LIST && type == SAMPLER) o = (object){type, NULL, 5, {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_NONE + how % 5, CL_SAMPLER_NORMALIZED_COORDS, how % 2}};
	// Pass a copy and overwrite it afterwards, because the loader must not keep a pointer to the caller's list.
	object copy = o;
	const cl_properties *list = how == NULL_LIST ? NULL : copy.list;
	if (type == QUEUE) o.handle = how ? CREATE(clCreateCommandQueueWithProperties, context, device, list) : CREATE(clCreateCommandQueue, context, device, 2);
	if (type == BUFFER) o.handle = how ? CREATE(clCreateBufferWithProperties, context, list, 0, 8, NULL) : CREATE(clCreateBuffer, context, 0, 8, NULL);
	if (type == SAMPLER) o.handle = how ? CREATE(clCreateSamplerWithProperties, context, list) : CREATE(clCreateSampler, context, 1, CL_ADDRESS_NONE, CL_FILTER_LINEAR);
	memset(copy.list, 0xA5, sizeof copy.list);
	return o;
}

static void make_and_release(unsigned first, unsigned count)
{
	for (unsigned i = first; i < first + count; i++) {
		const object o = make(i % TYPES, i % 7 ? i : i % 2);
		check(&o);
		release(&o);
	}
}

enum { MANY = 9000, WAYS = TYPES * (SOME_LIST + 2) };

static void reused_addresses(void)
{
	for (int pair = 0; pair < WAYS * WAYS; pair++) {
		const object first = make(pair % TYPES, pair % WAYS / TYPES);
		check(&first);
		if (first.length) CHECK_EQUAL(ask(&first, first.length * sizeof *first.list - 1, (cl_properties[7]){0}, NULL), CL_INVALID_VALUE);
		release(&first);
		const object second = make(pair / WAYS % TYPES, pair / WAYS / TYPES);
		CHECK_EQUAL(second.handle, first.handle);
		check(&second);
		release(&second);
	}
}

static void retains(void)
{
	static object held[MANY];
	for (int i = 0; i < MANY; i++) {
		held[i] = make(i % TYPES, i);
		retain(&held[i]);
		release(&held[i]);
	}
	make_and_release(0, MANY);
	for (int i = 0; i < MANY; i++) check(&held[i]), release(&held[i]);
}

static void kept_buffer(void)
{
	object parent = make(BUFFER, EMPTY_LIST);
	const object part = {BUFFER, .handle = CREATE(clCreateSubBuffer, parent.handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4})};
	release(&parent);
	make_and_release(0, MANY);
	parent.handle = INFO(cl_mem, clGetMemObjectInfo, part.handle, CL_MEM_ASSOCIATED_MEMOBJECT);
	check(&parent);
	check(&part);
}

// If the driver's count leaves out an event's reference, the loader cannot tell that the queue is still alive, and
// keeps its record for fewer releases.
static void kept_queue(void)
{
	object queue = make(QUEUE, SOME_LIST);
	cl_event event;
	CHECK_OK(clEnqueueMarker(queue.handle, &event));
	release(&queue);
	make_and_release(0, getenv("COUNTING_HIDES") ? 600 : MANY);
	queue.handle = INFO(cl_command_queue, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
	check(&queue);
	retain(&queue);
	CHECK_OK(clReleaseEvent(event));
	make_and_release(0, MANY);
	check(&queue);
}

static void made_by_extensions(void)
{
	const object queue = make(QUEUE, SOME_LIST);
	release(&queue);
	clmux_clCreateCommandQueueWithProperties_fn create_queue = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandQueueWithPropertiesKHR");
	object hinted = {QUEUE, NULL, 5, {CL_QUEUE_PRIORITY_KHR, 1, CL_QUEUE_THROTTLE_KHR, 2}};
	CHECK_EQUAL(hinted.handle = CREATE(create_queue, context, device, hinted.list), queue.handle);
	check(&hinted);
	CHECK_REFUSED(CL_INVALID_CONTEXT, create_queue, NULL, device, NULL);

	const object buffer = make(BUFFER, EMPTY_LIST);
	release(&buffer);
	clmux_clCreateBuffer_fn create_buffer = clGetExtensionFunctionAddressForPlatform(platform, "createUnseenBuffer");
	const object unseen = {BUFFER, .handle = CREATE(create_buffer, context, 0, 8, NULL)};
	CHECK_EQUAL(unseen.handle, buffer.handle);
	check(&unseen);
}

// The platform has no ICD suffix, so clGetExtensionFunctionAddress asks it too.
static void extension_only(void)
{
	const char *name = "clCreateCommandQueueWithPropertiesKHR";
	const clmux_clCreateCommandQueueWithProperties_fn functions[] = {
		clGetExtensionFunctionAddressForPlatform(platform, name), clGetExtensionFunctionAddress(name),
	};
	for (size_t i = 0; i < COUNT(functions); i++) {
		object queue = {QUEUE, NULL, 3, {CL_QUEUE_PRIORITY_KHR, 1 + i}};
		queue.handle = CREATE(functions[i], context, device, queue.list);
		check(&queue);
		release(&queue);
	}
}

// Keeping a record for every address that the driver uses would take over 10 MiB.
static void million(void)
{
	enum { WARM = 30000, SLACK_KIB = 64 };
	make_and_release(0, WARM);
	resident_kib();
	const long before = resident_kib();
	make_and_release(WARM, 1000000);
	const long growth = resident_kib() - before;
	printf("grew %ld KiB\n", growth);
	CHECK(growth < SLACK_KIB);
}

static unsigned signals, workers_done;

static void on_signal(int number)
{
	(void)number;
	make_and_release(__atomic_add_fetch(&signals, 1, __ATOMIC_RELAXED), TYPES);
}

static object shared[TYPES];

static void *work(void *number)
{
	for (unsigned round = 0; round < 4000 || __atomic_load_n(&signals, __ATOMIC_RELAXED) < 100; round++) {
		const object own = make(round % TYPES, (uintptr_t)number << 24 | round);
		retain(&shared[round % TYPES]);
		make_and_release(round, 2);
		check(&shared[round % TYPES]);
		release(&shared[round % TYPES]);
		check(&own);
		release(&own);
	}
	__atomic_add_fetch(&workers_done, 1, __ATOMIC_RELEASE);
	return NULL;
}

static void check_shared_after_others(void)
{
	make_and_release(0, MANY / 3);
	for (type t = 0; t < TYPES; t++) check(&shared[t]);
}

static void stress(void)
{
	enum { WORKERS = 8, FORKS = 10 };
	pthread_t workers[WORKERS];
	for (type t = 0; t < TYPES; t++) shared[t] = make(t, SOME_LIST);
	CHECK_OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL));
	for (uintptr_t i = 0; i < WORKERS; i++) CHECK_OK(pthread_create(&workers[i], NULL, work, (void *)i));
	for (int round = 0; __atomic_load_n(&workers_done, __ATOMIC_ACQUIRE) < WORKERS; round++) {
		for (int i = 0; i < WORKERS; i++) pthread_kill(workers[i], SIGUSR1);
		if (round < FORKS && fork() == 0) check_shared_after_others(), _exit(0);
		usleep(100);
	}
	for (int i = 0; i < WORKERS; i++) CHECK_OK(pthread_join(workers[i], NULL));
	for (int status; wait(&status) > 0;) CHECK_EQUAL(status, 0);
	check_shared_after_others();
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {
		{"reused-addresses", reused_addresses}, {"retains", retains}, {"kept-buffer", kept_buffer}, {"kept-queue", kept_queue},
		{"made-by-extensions", made_by_extensions}, {"extension-only", extension_only}, {"million", million}, {"stress", stress},
	};
	CHECK_EQUAL(argc, 2);
	open_device();
	check_loader_is_clmux();
	run_case(cases, COUNT(cases), argv[1]);
	return 0;
}
