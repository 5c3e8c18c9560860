// Entries that are replaced or emptied after they were used, on Linux and Windows. The
// program plays the part of the driver, or of a tool that hooks it.
#include "scenario.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter"

// More than the loader remembers for one slot.
enum { FUNCTIONS = 48, BASE = -7000 };

// Each family has a function for every number, which returns BASE minus that number.
#define EIGHT(make, n) make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) make(n##5) make(n##6) make(n##7)
#define ALL(make) EIGHT(make, 00) EIGHT(make, 01) EIGHT(make, 02) EIGHT(make, 03) EIGHT(make, 04) EIGHT(make, 05)
#define DEFINE(n)                                                                                                         \
	static cl_int CL_API_CALL flush_##n(void *queue) { return BASE - n; }                                             \
	static cl_int CL_API_CALL timer_##n(void *device, cl_ulong *time) { return BASE - n; }                            \
	static cl_int CL_API_CALL info_##n(void *event, cl_uint name, size_t a, void *b, size_t *c) { return BASE - n; } \
	static void *CL_API_CALL queue_##n(void *context, void *device, cl_ulong bits, cl_int *status) { return *status = BASE - n, NULL; }
ALL(DEFINE)
#define ROW(n) {(fake_fn)flush_##n, (fake_fn)timer_##n, (fake_fn)info_##n, (fake_fn)queue_##n},

enum { FORWARDED, NEWER_THAN_THE_DRIVER, WRAPPED, TRANSLATED, WAYS };
static const fake_fn functions[FUNCTIONS][WAYS] = {ALL(ROW)};
static const int slots[WAYS] = {CLMUX_clFlush, CLMUX_clGetHostTimer, CLMUX_clGetEventInfo, CLMUX_clCreateCommandQueue};

static cl_int call(int way, void *object)
{
	cl_int status = 1;
	switch (way) {
	case FORWARDED: return clFlush(object);
	case NEWER_THAN_THE_DRIVER: return clGetHostTimer(object, &(cl_ulong){0});
	case WRAPPED: return clGetEventInfo(object, rand() % 2 ? CL_EVENT_CONTEXT : CL_EVENT_COMMAND_TYPE, 0, NULL, NULL);
	default: return clCreateCommandQueueWithProperties(object, object, NULL, &status), status;
	}
}

static fake_platform *platform(void)
{
	cl_platform_id id;
	CHECK_OK(clGetPlatformIDs(1, &id, NULL));
	return (fake_platform *)id;
}

static fake_fn *writable(const fake_fn *table)
{
#ifdef _WIN32
	CHECK(VirtualProtect((void *)table, 1, PAGE_READWRITE, &(DWORD){0}));
#else
	const uintptr_t page = sysconf(_SC_PAGESIZE);
	CHECK_OK(mprotect((void *)((uintptr_t)table & -page), page, PROT_READ | PROT_WRITE));
#endif
	return (fake_fn *)table;
}

static fake_fn *copy_of(const fake_fn *table)
{
	return memcpy(malloc(sizeof(fake_fn[CLMUX_SLOTS])), table, sizeof(fake_fn[CLMUX_SLOTS]));
}

// The argument is the seed. Each call must give what its object's table holds at that moment.
static void at_random(void)
{
	enum { OBJECTS = 4, EMPTY = FUNCTIONS };
	fake_object on_heap[2] = {{.dispatch = copy_of(platform()->self.dispatch)}, {.dispatch = copy_of(platform()->self.dispatch)}};
	fake_object *objects[OBJECTS] = {&platform()->self, &platform()->objects[0], &on_heap[0], &on_heap[1]};
	fake_fn *tables[OBJECTS] = {writable(objects[0]->dispatch), writable(objects[1]->dispatch), (fake_fn *)on_heap[0].dispatch, (fake_fn *)on_heap[1].dispatch};
	int holds[OBJECTS][WAYS];
	srand(atoi(arguments[0]));
	for (int step = 0; step < 20000; step++) {
		// The first steps fill each slot of each table. Later steps choose from a growing set of functions.
		const bool fills = step < OBJECTS * WAYS;
		const int i = fills ? step / WAYS : rand() % OBJECTS, way = fills ? step % WAYS : rand() % WAYS;
		if (fills || rand() % 8 == 0) {
			holds[i][way] = rand() % 6 ? rand() % (1 + step / 200) % FUNCTIONS : EMPTY;
			tables[i][slots[way]] = holds[i][way] == EMPTY ? NULL : functions[holds[i][way]][way];
		}
		if (i >= 2 && rand() % 50 == 0) {
			fake_fn *moved = copy_of(tables[i]);
			free(memset(tables[i], 0xA5, sizeof(fake_fn[CLMUX_SLOTS])));
			objects[i]->dispatch = tables[i] = moved;
		}
		CHECK_EQUAL(call(way, objects[i]), holds[i][way] == EMPTY ? CL_INVALID_OPERATION : BASE - holds[i][way]);
	}
}

static void *CL_API_CALL queue_from_list(void *context, void *device, const void *list, cl_int *status) { return *status = BASE, NULL; }

// The driver's own function replaces a working translation, which is used again once the slot is emptied.
static void in_place_of_a_translation(void)
{
	fake_fn *table = writable(platform()->self.dispatch);
	for (int round = 0; round < 3; round++) {
		table[CLMUX_clCreateCommandQueueWithProperties] = NULL;
		for (int i = 0; i < 3; i++) CHECK_OK(call(TRANSLATED, platform()));
		table[CLMUX_clCreateCommandQueueWithProperties] = (fake_fn)queue_from_list;
		for (int i = 0; i < 3; i++) CHECK_EQUAL(call(TRANSLATED, platform()), BASE);
	}
}

static void by_the_loaders_own_function(void)
{
	fake_fn *table = writable(platform()->self.dispatch);
	for (int i = 0; i < 3; i++) CHECK_OK(call(FORWARDED, platform()));
#ifdef _WIN32
	table[CLMUX_clFlush] = (fake_fn)GetProcAddress(GetModuleHandleW(L"OpenCL.dll"), "clFlush");
#else
	table[CLMUX_clFlush] = (fake_fn)clFlush;
#endif
	for (int i = 0; i < 3; i++) CHECK_EQUAL(call(FORWARDED, platform()), CL_INVALID_OPERATION);
}

static void the_platform_moves_to_another_table(void)
{
	fake_fn *table = copy_of(platform()->self.dispatch);
	CHECK_OK(call(FORWARDED, platform()));
	table[slots[FORWARDED]] = functions[1][FORWARDED], table[slots[TRANSLATED]] = functions[2][TRANSLATED];
	platform()->self.dispatch = table;
	CHECK_EQUAL(call(FORWARDED, platform()), BASE - 1);
	CHECK_EQUAL(call(TRANSLATED, platform()), BASE - 2);
}

// As at exit, when a driver's destructors may run before those of the program.
static void the_platform_is_freed_before_its_objects(void)
{
	void *object = &(fake_object){.dispatch = platform()->objects[0].dispatch};
	CHECK_OK(call(TRANSLATED, object));
	platform()->self.dispatch = (const fake_fn *)(uintptr_t)0x12340;
	CHECK_OK(clReleaseMemObject(object));
	CHECK_OK(clReleaseCommandQueue(object));
	CHECK_OK(call(TRANSLATED, object));
}

static fake_object temporary;
static int temporaries_released;

static void *CL_API_CALL make_temporary(void *context, cl_ulong flags, size_t size, void *data, cl_int *status) { return *status = CL_SUCCESS, &temporary; }
static cl_int CL_API_CALL release_temporary(void *memory) { return temporaries_released += memory == &temporary, CL_SUCCESS; }

static cl_int CL_API_CALL describe_queue(void *queue, cl_uint name, size_t size, void **context, size_t *size_ret)
{
	return *context = queue, CL_SUCCESS;
}

static cl_int CL_API_CALL describe_buffer(void *memory, cl_uint name, size_t size, cl_uint *answer, size_t *size_ret)
{
	return *answer = name == CL_MEM_TYPE ? CL_MEM_OBJECT_BUFFER : 64, CL_SUCCESS;
}

// A translated fill asks about the program's buffer, and makes and releases one of its own.
static void a_translation_uses_each_objects_own_table(void)
{
	fake_fn *queues = copy_of(platform()->self.dispatch), *buffers = copy_of(queues);
	queues[CLMUX_clEnqueueFillBuffer] = NULL;
	queues[CLMUX_clCreateBuffer] = (fake_fn)make_temporary, queues[CLMUX_clGetCommandQueueInfo] = (fake_fn)describe_queue;
	buffers[CLMUX_clReleaseMemObject] = (fake_fn)release_temporary, buffers[CLMUX_clGetMemObjectInfo] = (fake_fn)describe_buffer;
	fake_object queue = {.dispatch = queues}, buffer = {.dispatch = temporary.dispatch = buffers};
	CHECK_OK(clEnqueueFillBuffer((cl_command_queue)&queue, (cl_mem)&buffer, "x", 1, 0, 64, 0, NULL, NULL));
	CHECK_EQUAL(temporaries_released, 1);
}

// For a driver of OpenCL 3.0, whose queues need no records until it loses the function that takes their lists.
static void a_list_outlives_the_function_that_took_it(void)
{
	const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
	cl_queue_properties answer[3] = {0};
	void *object = platform();
	for (int i = 0; i < 3; i++) CHECK_EQUAL(clGetCommandQueueInfo(object, CL_QUEUE_PROPERTIES_ARRAY, sizeof answer, answer, NULL), CL_INVALID_VALUE);
	writable(platform()->self.dispatch)[CLMUX_clCreateCommandQueueWithProperties] = NULL;
	cl_command_queue queue = clCreateCommandQueueWithProperties(object, object, list, NULL);
	CHECK_OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof answer, answer, NULL));
	CHECK(!memcmp(answer, list, sizeof list));
}

static cl_int CL_API_CALL wait_for_events(void *queue, cl_uint count, const void *events) { return BASE; }

// For PoCL, whose clEnqueueWaitForEvents ends the process, as its device-side queues do.
static void a_known_fault(void)
{
	const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
	void *object = platform();
	fake_fn *table = writable(platform()->self.dispatch);
	cl_int status;
	CHECK_OK(clEnqueueWaitForEvents(object, 1, (cl_event *)&object));
	table[CLMUX_clEnqueueWaitForEvents] = (fake_fn)wait_for_events;
	table[CLMUX_clCreateCommandQueueWithProperties] = (fake_fn)queue_from_list;
	for (int i = 0; i < 3; i++) {
		CHECK_EQUAL(clEnqueueWaitForEvents(object, 1, (cl_event *)&object), BASE);
		CHECK_EQUAL(call(TRANSLATED, object), BASE);
		CHECK(!clCreateCommandQueueWithProperties(object, object, on_device, &status) && status == CL_INVALID_QUEUE_PROPERTIES);
	}
}

MAIN(SCENARIO(at_random), SCENARIO(in_place_of_a_translation), SCENARIO(by_the_loaders_own_function), SCENARIO(the_platform_moves_to_another_table),
     SCENARIO(the_platform_is_freed_before_its_objects),
     SCENARIO(a_translation_uses_each_objects_own_table), SCENARIO(a_list_outlives_the_function_that_took_it), SCENARIO(a_known_fault))
