// Dispatch tables that change after they were first used. The program makes them, as a driver would.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "resident.h"
#include "scenario.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

// The first call of a function takes another path than the later ones.
enum { WARMING_CALLS = 3, FIRST = -7001, SECOND = -7002 };

static cl_int first_flush(cl_command_queue queue) { return FIRST; }
static cl_int second_flush(cl_command_queue queue) { return SECOND; }
static void *first_queue(void *context, void *device, cl_ulong bits, cl_int *status) { return *status = FIRST, NULL; }
static void *second_queue(void *context, void *device, cl_ulong bits, cl_int *status) { return *status = SECOND, NULL; }
static void *make_program(void *context, const void *il, size_t size, cl_int *status) { return *status = FIRST, NULL; }
static cl_int set_timer(void *device, cl_ulong *time) { return SECOND; }

static fake_platform *platform(void)
{
	cl_platform_id id;
	CHECK_OK(clGetPlatformIDs(1, &id, NULL));
	return (fake_platform *)id;
}

static cl_int translated_status(void *object)
{
	cl_int status = 1;
	clCreateCommandQueueWithProperties(object, object, NULL, &status);
	return status;
}

static cl_int program_status(void *object)
{
	cl_int status = 1;
	clCreateProgramWithIL(object, "il", 2, &status);
	return status;
}

static void write_table(fake_fn *table, bool is_second)
{
	memcpy(table, platform()->self.dispatch, CLMUX_SLOTS * sizeof *table);
	table[CLMUX_clFlush] = is_second ? (fake_fn)second_flush : (fake_fn)first_flush;
	table[CLMUX_clCreateCommandQueue] = is_second ? (fake_fn)second_queue : (fake_fn)first_queue;
	table[CLMUX_clCreateCommandQueueWithProperties] = NULL;
}

// One block stands for an allocator that gives the same address again.
static void reused(void)
{
	fake_fn *table = malloc(CLMUX_SLOTS * sizeof *table);
	fake_object object = {.dispatch = table};
	for (int turn = 0; turn < 40; turn++) {
		const cl_int want = turn % 2 ? SECOND : FIRST;
		write_table(table, turn % 2);
		// In half of the turns, the first call through the new table is a translated one.
		if (turn % 4 < 2) CHECK_EQUAL(translated_status(&object), want);
		for (int i = 0; i < WARMING_CALLS; i++) CHECK_EQUAL(clFlush((cl_command_queue)&object), want);
		CHECK_EQUAL(translated_status(&object), want);
	}
	table[CLMUX_clFlush] = NULL;
	CHECK_EQUAL(clFlush((cl_command_queue)&object), CL_INVALID_OPERATION);
	free(table);
}

static void reused_by_a_shorter_table(void)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fake_fn *table = (fake_fn *)(pages + page) - CLMUX_clCreateSubDevicesEXT;
	fake_object object = {.dispatch = table};
	write_table(table, false);
	CHECK_EQUAL(translated_status(&object), FIRST);
	write_table(table, true);
	CHECK_OK(mprotect(pages + page, page, PROT_NONE));
	CHECK_EQUAL(translated_status(&object), SECOND);
	CHECK_EQUAL(clGetHostTimer((cl_device_id)&object, &(cl_ulong){0}), CL_INVALID_OPERATION);
}

// The platform's table is complete and its functions are known, so only the unreadable page shows that this table is short.
static void shorter_than_the_platforms(void)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fake_fn *table = (fake_fn *)(pages + page) - CLMUX_clSetEventCallback;
	void *object = &(fake_object){.dispatch = table};
	write_table(table, false);
	for (int call = 0; call < WARMING_CALLS; call++) {
		CHECK_OK(clSetUserEventStatus((cl_event)platform(), 0));
		CHECK_OK(clSetUserEventStatus(object, 0));
	}
	CHECK_OK(mprotect(pages + page, page, PROT_NONE));
	CHECK_EQUAL(clSetEventCallback(object, 0, NULL, NULL), CL_INVALID_OPERATION);
	CHECK_EQUAL(clSetUserEventStatus(object, 0), CL_INVALID_OPERATION);
	CHECK_EQUAL(clFlush(object), FIRST);
}

// Some drivers clear the first word of an object that has been released.
static void cleared(void)
{
	for (int call = 0; call < WARMING_CALLS; call++) CHECK_OK(clReleaseEvent((cl_event)platform()));
	CHECK_EQUAL(clReleaseEvent((cl_event) & (fake_object){0}), CL_INVALID_EVENT);
}

// Each table has a new address, and is overwritten by the next table.
static void one_for_each_of_a_million_objects(void)
{
	enum { OBJECTS = 1000000, SETTLED = 2000 };
	fake_fn model[CLMUX_SLOTS], *room = malloc((OBJECTS + CLMUX_SLOTS) * sizeof *room);
	write_table(model, false);
	memset(room, 1, (OBJECTS + CLMUX_SLOTS) * sizeof *room);
	long before = 0;
	for (int i = 0; i < OBJECTS; i++) {
		void *object = &(fake_object){.dispatch = memcpy(room + i, model, sizeof model)};
		if (i == SETTLED) before = (resident_kib(), resident_kib());
		CHECK_EQUAL(clFlush(object), FIRST);
		if (i % 7) continue;
		CHECK_OK(clRetainCommandQueue(object));
		CHECK_OK(clSetUserEventStatus(object, 0));
		CHECK_EQUAL(translated_status(object), FIRST);
		CHECK_EQUAL(clGetHostTimer(object, &(cl_ulong){0}), CL_INVALID_OPERATION);
	}
	CHECK_EQUAL(resident_kib() - before, 0);
}

// What lies after a short table is not part of it, however often it changes.
static void changes_after_the_end(void)
{
	fake_fn *table = malloc(CLMUX_SLOTS * sizeof *table);
	fake_object object = {.dispatch = table};
	write_table(table, false);
	for (uintptr_t turn = 1; turn < 100; turn++) {
		for (int slot = CLMUX_clCreateCommandQueueWithProperties; slot < CLMUX_SLOTS; slot++) table[slot] = (fake_fn)(turn * 8);
		CHECK_EQUAL(translated_status(&object), FIRST);
	}
	free(table);
}

static fake_fn *make_writable(const fake_fn *table)
{
	const uintptr_t page = sysconf(_SC_PAGESIZE);
	CHECK_OK(mprotect((void *)((uintptr_t)table & -page), page, PROT_READ | PROT_WRITE));
	return (fake_fn *)table;
}

// The driver's tables lack clGetHostTimer, which is refused outright, and clCreateProgramWithIL, which is first offered to a translation.
static void filled_later(void)
{
	fake_object *objects[] = {&platform()->self, &platform()->objects[0]};
	for (int i = 0; i < 2; i++) {
		void *object = objects[i];
		fake_fn *table = make_writable(objects[i]->dispatch);
		for (int call = 0; call < WARMING_CALLS; call++) CHECK_EQUAL(clGetHostTimer(object, &(cl_ulong){0}), CL_INVALID_OPERATION);
		CHECK_EQUAL(program_status(object), CL_INVALID_OPERATION);
		table[CLMUX_clGetHostTimer] = (fake_fn)set_timer;
		for (int call = 0; call < 2; call++) CHECK_EQUAL(clGetHostTimer(object, &(cl_ulong){0}), SECOND);
		table[CLMUX_clCreateProgramWithIL] = (fake_fn)make_program;
		for (int call = 0; call < 2; call++) CHECK_EQUAL(program_status(object), FIRST);
		CHECK_OK(clFlush(object));
	}
}

static void *look_up(void *platform, const char *name) { return look_up; }

// Both functions are translated, and fail until the driver fills the slot that the translation needs, or their own.
static void filled_for_a_translation(void)
{
	fake_fn *table = make_writable(platform()->self.dispatch);
	CHECK_EQUAL(translated_status(platform()), CL_INVALID_OPERATION);
	table[CLMUX_clCreateCommandQueue] = (fake_fn)first_queue;
	CHECK_EQUAL(translated_status(platform()), FIRST);
	CHECK(!clGetExtensionFunctionAddressForPlatform((cl_platform_id)platform(), "clLater"));
	table[CLMUX_clGetExtensionFunctionAddressForPlatform] = (fake_fn)look_up;
	CHECK(clGetExtensionFunctionAddressForPlatform((cl_platform_id)platform(), "clLater") == look_up);
}

static pthread_barrier_t together;

static void *call_when_filled(void *object)
{
	pthread_barrier_wait(&together);
	for (int call = 0; call < 100; call++) CHECK_EQUAL(clGetHostTimer(object, &(cl_ulong){0}), SECOND);
	return NULL;
}

static void filled_for_many_threads(void)
{
	enum { THREADS = 16 };
	pthread_t threads[THREADS];
	pthread_barrier_init(&together, NULL, THREADS);
	make_writable(platform()->self.dispatch)[CLMUX_clGetHostTimer] = (fake_fn)set_timer;
	for (int i = 0; i < THREADS; i++) CHECK_OK(pthread_create(&threads[i], NULL, call_when_filled, platform()));
	for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

MAIN(SCENARIO(reused), SCENARIO(reused_by_a_shorter_table), SCENARIO(shorter_than_the_platforms), SCENARIO(cleared),
	SCENARIO(one_for_each_of_a_million_objects), SCENARIO(changes_after_the_end), SCENARIO(filled_later),
	SCENARIO(filled_for_a_translation), SCENARIO(filled_for_many_threads))
