// A behaviour of the fake driver: a compiler with the worst habits of real ones. It prints a line for each build.
//
// - Every program has the kernels a, b and c. A binary reverses their order, and loses the log, the options, the attributes and the arguments' names.
// - A source that has "mistake" fails, and so does one that has "modern" without -cl-std=CL3.0.
// - A refused build still runs its callback. A failed link frees its program after that.
// - It complains at exit of objects that were not released.
//
// COMPILER_REFUSES lists the options that it refuses, with the code for that or, if COMPILER_IS_VAGUE, as it would a mistake.
// With COMPILER_REMEMBERS it then refuses every later build of that program.
// With COMPILER_CALLS=later another thread builds, and with COMPILER_CALLS=elsewhere one runs the callback before the call returns.
// With COMPILER_REFUSES_BINARIES=create or build, that step fails. With COMPILER_REBUILDS it builds a program that has kernels.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

enum { DEVICES = 2, KERNELS = 3 };

typedef struct object {
	fake_object self;
	cl_uint references, kernels;
	// Of a program.
	void *context;
	bool is_binary, was_refused;
	char *source, options[DEVICES][200], log[DEVICES][200];
	cl_build_status status[DEVICES];
	// Of a kernel.
	struct object *program;
	char name[2];
} object;

#define ADD(variable, amount) __atomic_add_fetch(&(variable), amount, __ATOMIC_ACQ_REL)
#define TEXT(text) fake_answer(text, strlen(text) + 1, size, value, size_ret)
#define NUMBER(type, number) fake_answer(&(type){number}, sizeof(type), size, value, size_ret)
#define QUERY cl_uint name, size_t size, void *value, size_t *size_ret
#define PLATFORM fake_platforms[0]

static int live;
// The latest object that was freed, which the next one reuses.
static object *spare;

static bool is_set(const char *variable, const char *value) { return getenv(variable) && !strcmp(getenv(variable), value); }

static void *finish(object *o, cl_int code, cl_int *status)
{
	if (status) *status = code;
	return o;
}

static object *make(void)
{
	object *o = __atomic_exchange_n(&spare, NULL, __ATOMIC_ACQ_REL) ?: calloc(1, sizeof *o);
	o->self = PLATFORM->public.objects[0], o->references = 1;
	ADD(live, 1);
	return o;
}

static object *make_program(void *context, char *source, bool is_binary)
{
	object *o = make();
	o->context = context, o->source = source, o->is_binary = is_binary;
	o->status[0] = o->status[1] = is_binary ? CL_BUILD_SUCCESS : CL_BUILD_NONE;
	return o;
}

static cl_int retain(object *o)
{
	if (ADD(o->references, 1) == 1) abort();
	return CL_SUCCESS;
}

static cl_int release(object *o)
{
	if (ADD(o->references, -1)) return CL_SUCCESS;
	if (o->program) ADD(o->program->kernels, -1), release(o->program);
	ADD(live, -1);
	free(o->source);
	memset(o, 0, sizeof *o);
	free(__atomic_exchange_n(&spare, o, __ATOMIC_ACQ_REL));
	return CL_SUCCESS;
}

__attribute__((destructor)) static void complain_of_leaks(void)
{
	if (live) fprintf(stderr, "compiler: %d objects are left\n", live);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *from_source(void *context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status)
{
	char *source = calloc(1, 1000);
	for (cl_uint i = 0; i < count; i++) strncat(source, texts[i], lengths && lengths[i] ? lengths[i] : 400);
	return finish(make_program(context, source, false), CL_SUCCESS, status);
}

static void *from_binary(void *context, cl_uint count, void *devices, const size_t *sizes, const char **binaries, void *statuses, cl_int *status)
{
	if (is_set("COMPILER_REFUSES_BINARIES", "create") || count != PLATFORM->device_count) return finish(NULL, CL_INVALID_BINARY, status);
	for (cl_uint i = 0; i < count; i++) {
		if (binaries[i][0] != '0' + (int)i || sizes[i] != strlen(binaries[i]) + 1) abort();
	}
	return finish(make_program(context, strdup(binaries[0] + 1), true), CL_SUCCESS, status);
}

static bool refuses(const char *options)
{
	char words[200];
	snprintf(words, sizeof words, "%s", getenv("COMPILER_REFUSES") ?: "");
	for (char *rest, *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		if (strstr(options, word)) return true;
	}
	return false;
}

static int index_of(void *device) { return (fake_device *)device - PLATFORM->devices; }

typedef struct {
	object *program;
	cl_uint devices; // a bit for each
	char options[200];
	cl_int refusal, failure;
	clmux_program_callback callback;
	void *user_data;
} job;

static cl_int compile(const job *j)
{
	object *p = j->program;
	const bool is_refused = p->was_refused = refuses(j->options) || (p->was_refused && getenv("COMPILER_REMEMBERS"));
	const bool is_wrong = strstr(p->source, "mistake") || (strstr(p->source, "modern") && !strstr(j->options, "CL3.0")) ||
	                      (p->is_binary && is_set("COMPILER_REFUSES_BINARIES", "build"));
	if (!getenv("COMPILER_IS_QUIET")) printf("compiler: %s%s\n", p->is_binary ? "loads " : is_refused ? "refuses " : "compiles ", j->options);
	for (int i = 0; i < DEVICES; i++) {
		if (!(j->devices >> i & 1)) continue;
		strcpy(p->options[i], p->is_binary ? "" : j->options);
		snprintf(p->log[i], sizeof p->log[i], "%s on %d", p->is_binary ? "loaded" : is_refused ? "bad option" : is_wrong ? "bad source" : "a warning", i);
		__atomic_store_n(&p->status[i], is_refused || is_wrong ? CL_BUILD_ERROR : CL_BUILD_SUCCESS, __ATOMIC_RELEASE);
	}
	return is_refused && !getenv("COMPILER_IS_VAGUE") ? j->refusal : is_refused || is_wrong ? j->failure : CL_SUCCESS;
}

static void *call_back(void *argument)
{
	const job *j = argument;
	j->callback((cl_program)j->program, j->user_data);
	return NULL;
}

// The program's own thread holds this lock during each build.
#ifdef _WIN32
static pthread_mutex_t build_lock; // No test on Windows builds in the background.
#else
extern pthread_mutex_t build_lock;
#endif

static void *build_later(void *argument)
{
	pthread_mutex_lock(&build_lock);
	pthread_mutex_unlock(&build_lock);
	job j = *(job *)argument;
	free(argument);
	compile(&j);
	return call_back(&j);
}

static cl_int run(job j, cl_uint count, void **devices, const char *options)
{
	if (!count != !devices || (!j.callback && j.user_data)) return CL_INVALID_VALUE;
	if (j.program->kernels && !getenv("COMPILER_REBUILDS")) return CL_INVALID_OPERATION;
	for (cl_uint i = 0; i < (count ?: DEVICES); i++) j.devices |= 1 << (count ? index_of(devices[i]) : (int)i);
	snprintf(j.options, sizeof j.options, "%s", options ?: "");
	pthread_t thread;
	if (j.callback && is_set("COMPILER_CALLS", "later") && !refuses(j.options)) {
		j.program->status[0] = j.program->status[1] = CL_BUILD_IN_PROGRESS;
		pthread_create(&thread, NULL, build_later, memcpy(malloc(sizeof j), &j, sizeof j));
		return pthread_detach(thread);
	}
	const cl_int status = compile(&j);
	if (j.callback && is_set("COMPILER_CALLS", "elsewhere")) pthread_create(&thread, NULL, call_back, &j), pthread_join(thread, NULL);
	else if (j.callback) call_back(&j);
	return status;
}

static cl_int build(object *p, cl_uint count, void **devices, const char *options, clmux_program_callback callback, void *user_data)
{
	return run((job){p, 0, "", CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE, callback, user_data}, count, devices, options);
}

static cl_int compile_only(object *p, cl_uint count, void **devices, const char *options, cl_uint header_count, void *headers, void *names,
                           clmux_program_callback callback, void *user_data)
{
	return run((job){p, 0, "", CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE, callback, user_data}, count, devices, options);
}

static void *link_programs(void *context, cl_uint count, void **devices, const char *options, cl_uint input_count, object **inputs,
                           clmux_program_callback callback, void *user_data, cl_int *status)
{
	if (inputs[0]->status[0] != CL_BUILD_SUCCESS) return finish(NULL, CL_INVALID_OPERATION, status);
	object *p = make_program(context, strdup(strstr(inputs[0]->source, "undefined") ? "mistake" : ""), false);
	const cl_int code = run((job){p, 0, "", CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE, callback, user_data}, count, devices, options);
	if (code != CL_SUCCESS) release(p);
	return finish(code == CL_SUCCESS ? p : NULL, code, status);
}

static cl_int program_info(object *p, QUERY)
{
	const void *devices[] = {&PLATFORM->devices[0], &PLATFORM->devices[1]};
	const size_t count = PLATFORM->device_count, sizes[] = {strlen(p->source) + 2, strlen(p->source) + 2};
	switch (name) {
	case CL_PROGRAM_REFERENCE_COUNT: return NUMBER(cl_uint, p->references);
	case CL_PROGRAM_CONTEXT: return NUMBER(void *, p->context);
	case CL_PROGRAM_DEVICES: return fake_answer(devices, count * sizeof *devices, size, value, size_ret);
	case CL_PROGRAM_SOURCE: return TEXT(p->is_binary ? "" : p->source);
	}
	if (p->status[0] != CL_BUILD_SUCCESS) return CL_INVALID_PROGRAM_EXECUTABLE;
	switch (name) {
	case CL_PROGRAM_NUM_KERNELS: return NUMBER(size_t, KERNELS);
	case CL_PROGRAM_KERNEL_NAMES: return TEXT(p->is_binary ? "c;b;a" : "a;b;c");
	case CL_PROGRAM_BINARY_SIZES: return fake_answer(sizes, count * sizeof *sizes, size, value, size_ret);
	case CL_PROGRAM_BINARIES:
		for (size_t i = 0; i < count; i++) sprintf(((char **)value)[i], "%d%s", (int)i, p->source);
		return CL_SUCCESS;
	}
	return CL_INVALID_VALUE;
}

static cl_int build_info(object *p, void *device, QUERY)
{
	if (!device) return CL_INVALID_DEVICE;
	switch (name) {
	case CL_PROGRAM_BUILD_STATUS: return NUMBER(cl_build_status, __atomic_load_n(&p->status[index_of(device)], __ATOMIC_ACQUIRE));
	case CL_PROGRAM_BUILD_OPTIONS: return TEXT(p->options[index_of(device)]);
	case CL_PROGRAM_BUILD_LOG: return TEXT(p->log[index_of(device)]);
	case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return NUMBER(size_t, strstr(p->source, "variable") ? 4 : 0);
	}
	return CL_INVALID_VALUE;
}

static void *kernel(object *p, const char *name, cl_int *status)
{
	if (p->status[0] != CL_BUILD_SUCCESS) return finish(NULL, CL_INVALID_PROGRAM_EXECUTABLE, status);
	if (name[0] < 'a' || name[0] > 'c' || name[1]) return finish(NULL, CL_INVALID_KERNEL_NAME, status);
	object *k = make();
	k->program = p, k->name[0] = name[0];
	retain(p), ADD(p->kernels, 1);
	return finish(k, CL_SUCCESS, status);
}

static void *clone_kernel(object *k, cl_int *status) { return kernel(k->program, k->name, status); }

static cl_int all_kernels(object *p, cl_uint room, void **kernels, cl_uint *count)
{
	if (p->status[0] != CL_BUILD_SUCCESS) return CL_INVALID_PROGRAM_EXECUTABLE;
	if (kernels && room < KERNELS) return CL_INVALID_VALUE;
	for (int i = 0; kernels && i < KERNELS; i++) kernels[i] = kernel(p, (char[]){p->is_binary ? 'c' - i : 'a' + i, 0}, NULL);
	if (count) *count = KERNELS;
	return CL_SUCCESS;
}

static cl_int kernel_info(object *k, QUERY)
{
	switch (name) {
	case CL_KERNEL_FUNCTION_NAME: return TEXT(k->name);
	case CL_KERNEL_NUM_ARGS: return NUMBER(cl_uint, 2);
	case CL_KERNEL_PROGRAM: return NUMBER(void *, k->program);
	case CL_KERNEL_ATTRIBUTES: return TEXT(k->program->is_binary ? "" : k->name);
	}
	return CL_INVALID_VALUE;
}

static cl_int argument_info(object *k, cl_uint index, QUERY)
{
	if (k->program->is_binary || name == CL_KERNEL_ARG_TYPE_NAME) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
	if (index >= 2) return CL_INVALID_ARG_INDEX;
	if (name < CL_KERNEL_ARG_ADDRESS_QUALIFIER || name > CL_KERNEL_ARG_NAME) return CL_INVALID_VALUE;
	const char text[] = {k->name[0], '0' + index, 0};
	return name == CL_KERNEL_ARG_NAME ? TEXT(text) : NUMBER(cl_uint, name + index);
}

void fake_override(platform_state *state)
{
	fake_fn *slots = state->slots;
	slots[CLMUX_clCreateProgramWithSource] = (fake_fn)from_source, slots[CLMUX_clCreateProgramWithBinary] = (fake_fn)from_binary;
	slots[CLMUX_clBuildProgram] = (fake_fn)build, slots[CLMUX_clCompileProgram] = (fake_fn)compile_only, slots[CLMUX_clLinkProgram] = (fake_fn)link_programs;
	slots[CLMUX_clGetProgramInfo] = (fake_fn)program_info, slots[CLMUX_clGetProgramBuildInfo] = (fake_fn)build_info;
	slots[CLMUX_clCreateKernel] = (fake_fn)kernel, slots[CLMUX_clCreateKernelsInProgram] = (fake_fn)all_kernels, slots[CLMUX_clCloneKernel] = (fake_fn)clone_kernel;
	slots[CLMUX_clGetKernelInfo] = (fake_fn)kernel_info, slots[CLMUX_clGetKernelArgInfo] = (fake_fn)argument_info;
	slots[CLMUX_clRetainProgram] = slots[CLMUX_clRetainKernel] = (fake_fn)retain;
	slots[CLMUX_clReleaseProgram] = slots[CLMUX_clReleaseKernel] = (fake_fn)release;
}
