// Usage: steps STEP...
// Makes one call, or a few, for each step, and prints all that it can observe. It ends by releasing what it holds.
//
// A step is a word, or WORD=TEXT. SOURCE names the program's source, and each | in it starts another string.
#include <ctype.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#ifdef _WIN32
#include "check.h"
#else
#include "resident.h"
#endif

enum { MOST = 8 };

// See compiler.c.
FAKE_EXPORT pthread_mutex_t build_lock = PTHREAD_MUTEX_INITIALIZER;

static cl_platform_id platform;
static cl_device_id devices[MOST];
static cl_uint device_count, kernel_count;
static cl_context context;
static cl_program program;
static cl_kernel kernels[MOST];
static int references;

// These apply to the builds that follow.
static cl_device_id *chosen;
static clmux_program_callback callback;
static bool callback_releases, is_linking;
static sem_t called;

static void show(const char *label, cl_int status, const unsigned char *answer, size_t size)
{
	printf("%s: ", label);
	if (status != CL_SUCCESS) printf("error %d", status), size = 0;
	const bool is_text = size && !answer[size - 1] && strlen((const char *)answer) == size - 1;
	for (size_t i = 0; i < size - is_text; i++) printf(is_text && isprint(answer[i]) ? "%c" : "%02x", answer[i]);
	putchar('\n');
}

#define SHOW(label, function, ...) do { \
	static unsigned char answer[20000]; \
	size_t size = 0; \
	const cl_int status = function(__VA_ARGS__, sizeof answer, answer, &size); \
	show(label, status, answer, size); \
} while (0)

static void show_build(cl_program p)
{
	for (cl_uint i = 0; i < device_count; i++) {
		SHOW("status", clGetProgramBuildInfo, p, devices[i], CL_PROGRAM_BUILD_STATUS);
		SHOW("options", clGetProgramBuildInfo, p, devices[i], CL_PROGRAM_BUILD_OPTIONS);
		SHOW("log", clGetProgramBuildInfo, p, devices[i], CL_PROGRAM_BUILD_LOG);
	}
}

static void CL_CALLBACK on_build(cl_program p, void *user_data)
{
	CHECK(user_data == &called);
	CHECK(is_linking || p == program);
	printf("callback: %d\n", p != NULL);
	if (p) show_build(p);
	if (callback_releases) CHECK_OK(clReleaseProgram(p)), references--;
	sem_post(&called);
}

static cl_program create(void)
{
	char *source = strdup(getenv("SOURCE")), *rest = source;
	const char *parts[MOST];
	size_t lengths[MOST];
	cl_uint count = 0;
	// Only the last part has a terminator.
	for (; rest; count++) {
		parts[count] = rest, rest = strchr(rest, '|');
		lengths[count] = rest ? rest++ - parts[count] : 0;
	}
	cl_int status;
	const cl_program made = clCreateProgramWithSource(context, count, parts, lengths, &status);
	CHECK_OK(status);
	free(source);
	return made;
}

static void release_program(void)
{
	for (; references > 0; references--) CHECK_OK(clReleaseProgram(program));
}

static void release_kernels(void)
{
	while (kernel_count > 0) CHECK_OK(clReleaseKernel(kernels[--kernel_count]));
}

static void build(const char *step, const char *options)
{
	void *user_data = callback ? &called : NULL;
	cl_int status;
	pthread_mutex_lock(&build_lock);
	if ((is_linking = step[0] == 'l')) {
		const cl_program linked = clLinkProgram(context, !!chosen, chosen, options, 1, &program, callback, user_data, &status);
		if (linked) release_program(), program = linked, references = 1;
	} else if (step[0] == 'c') {
		status = clCompileProgram(program, !!chosen, chosen, options, 0, NULL, NULL, callback, user_data);
	} else {
		status = clBuildProgram(program, !!chosen, chosen, options, callback, user_data);
	}
	printf("result: %d\n", status);
	pthread_mutex_unlock(&build_lock);
	if (callback && status == CL_SUCCESS) sem_wait(&called);
}

static void show_program(void)
{
	char small[1];
	SHOW("references", clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
	SHOW("source", clGetProgramInfo, program, CL_PROGRAM_SOURCE);
	SHOW("kernels", clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS);
	SHOW("names", clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
	SHOW("unknown", clGetProgramInfo, program, 0xFFFFFFFF);
	SHOW("type", clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BINARY_TYPE);
	SHOW("unknown", clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_KERNEL_NAMES);
	printf("too small: %d\n", clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_OPTIONS, 0, small, NULL));
	show_build(program);
}

static void show_kernels(void)
{
	for (cl_kernel *k = kernels; k < kernels + kernel_count; k++) {
		cl_program owner;
		CHECK_OK(clGetKernelInfo(*k, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL));
		CHECK(owner == program);
		SHOW("kernel", clGetKernelInfo, *k, CL_KERNEL_FUNCTION_NAME);
		SHOW("attributes", clGetKernelInfo, *k, CL_KERNEL_ATTRIBUTES);
		for (cl_uint argument = 0; argument < 4; argument++) {
			for (cl_uint query = CL_KERNEL_ARG_ADDRESS_QUALIFIER; query <= CL_KERNEL_ARG_NAME; query++) SHOW("argument", clGetKernelArgInfo, *k, argument, query);
		}
		SHOW("unknown", clGetKernelArgInfo, *k, 0, CL_KERNEL_PROGRAM);
	}
}

// Runs the first kernel on a real driver.
static void run(void)
{
	cl_int status, value = 0;
	const cl_command_queue queue = clCreateCommandQueue(context, devices[0], 0, &status);
	const cl_mem buffer = clCreateBuffer(context, 0, sizeof value, NULL, &status);
	CHECK_OK(clSetKernelArg(kernels[0], 0, sizeof buffer, &buffer));
	CHECK_OK(clSetKernelArg(kernels[0], 1, sizeof(int), &(int){6}));
	CHECK_OK(clEnqueueNDRangeKernel(queue, kernels[0], 1, NULL, &(size_t){1}, &(size_t){1}, 0, NULL, NULL));
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
	printf("value: %d\n", value);
	CHECK_OK(clReleaseMemObject(buffer));
	CHECK_OK(clReleaseCommandQueue(queue));
}

// Takes programs of the fake driver through their lives, and checks what they show.
static void *churn(void *options)
{
	for (int i = 0; i < 150; i++) {
		char text[200];
		cl_program p = create(), owner;
		CHECK_OK(clGetProgramBuildInfo(p, devices[0], CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, NULL));
		CHECK(!text[0]);
		CHECK_OK(clBuildProgram(p, 0, NULL, options, NULL, NULL));
		const cl_kernel k = clCreateKernel(p, "b", NULL);
		CHECK_OK(clReleaseProgram(p));
		CHECK_OK(clGetKernelArgInfo(k, 1, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
		CHECK(!strcmp(text, "b1"));
		CHECK_OK(clGetKernelInfo(k, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL));
		CHECK_OK(clGetProgramBuildInfo(owner, devices[0], CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, NULL));
		CHECK(owner == p && !strcmp(text, options));
		CHECK_OK(clReleaseKernel(k));
	}
	return NULL;
}

static void churn_on_threads(char *options)
{
	pthread_t threads[MOST];
	for (int i = 0; i < MOST; i++) CHECK_OK(pthread_create(&threads[i], NULL, churn, options));
	for (int i = 0; i < MOST; i++) CHECK_OK(pthread_join(threads[i], NULL));
}

// These programs are all alive at once, so that each has a handle of its own.
static void build_others(int count, const char *options)
{
	cl_program others[count];
	for (int i = 0; i < count; i++) CHECK_OK(clBuildProgram(others[i] = create(), 0, NULL, options, NULL, NULL));
	for (int i = 0; i < count; i++) CHECK_OK(clReleaseProgram(others[i]));
}

#ifndef _WIN32
static void show_growth(char *options)
{
	churn(options);
	const long before = resident_kib();
	for (int i = 0; i < 20; i++) churn(options);
	printf("growth %ld\n", resident_kib() - before);
}

// Churns on a stack that is filled with a pattern, and sees how much of that is overwritten.
static unsigned char stack[256 << 10] __attribute__((aligned(4096)));

static void *churn_and_measure(void *options)
{
	unsigned char *lowest = stack;
	churn(options);
	while (*lowest == 0xA5) lowest++;
	return (void *)((unsigned char *)__builtin_frame_address(0) - lowest);
}

static void show_stack(char *options)
{
	pthread_attr_t attributes;
	pthread_t thread;
	void *used;
	CHECK_OK(pthread_attr_init(&attributes));
	CHECK_OK(pthread_attr_setstack(&attributes, memset(stack, 0xA5, sizeof stack), sizeof stack));
	CHECK_OK(pthread_create(&thread, &attributes, churn_and_measure, options));
	CHECK_OK(pthread_join(thread, &used));
	printf("stack %zu\n", (size_t)used);
}
#endif

static void add_kernel(cl_kernel kernel, const cl_int *status)
{
	printf("new kernel: %d\n", *status);
	if (kernel) kernels[kernel_count++] = kernel;
}

static void replace_with_binary(void)
{
	release_program();
	program = clCreateProgramWithBinary(context, device_count, devices, (size_t[]){2, 2}, (const unsigned char *[]){(void *)"0", (void *)"1"}, NULL, NULL);
	references = 1;
}

static void take(char *step)
{
	char *text = strchr(step, '=');
	cl_int status;
	if (text) *text++ = 0;
#define IS(word) !strcmp(step, word)
	if (IS("create")) release_program(), program = create(), references = 1;
	else if (IS("from-binary")) replace_with_binary();
	else if (IS("build") || IS("compile") || IS("link")) build(step, text);
	else if (IS("device")) chosen = text ? &devices[atoi(text)] : NULL;
	else if (IS("callback")) callback = on_build, callback_releases = text;
	else if (IS("retain")) CHECK_OK(clRetainProgram(program)), references++;
	else if (IS("release")) CHECK_OK(clReleaseProgram(program)), references--;
	else if (IS("kernel")) add_kernel(clCreateKernel(program, text, &status), &status);
	else if (IS("clone")) add_kernel(clCloneKernel(kernels[0], &status), &status);
	else if (IS("share")) CHECK_OK(clRetainKernel(kernels[kernel_count++] = kernels[0]));
	else if (IS("all-kernels")) CHECK_OK(clCreateKernelsInProgram(program, MOST, kernels, NULL)), kernel_count = 3;
	else if (IS("release-kernels")) release_kernels();
	else if (IS("show")) show_program();
	else if (IS("show-kernels")) show_kernels();
	else if (IS("run")) run();
	else if (IS("look-up")) CHECK(clGetExtensionFunctionAddressForPlatform(platform, text));
	else if (IS("setenv")) CHECK_OK(putenv(text));
	else if (IS("others")) build_others(300, text), build_others(1000, text);
	else if (IS("release-first")) CHECK_OK(clReleaseKernel(kernels[0])), kernels[0] = kernels[--kernel_count];
	else if (IS("threads")) churn_on_threads(text);
#ifndef _WIN32
	else if (IS("growth")) show_growth(text);
	else if (IS("stack")) show_stack(text);
#endif
	else CHECK(!"known");
}

int main(int count, char **steps)
{
	sem_init(&called, 0, 0);
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST, devices, &device_count));
	context = clCreateContext(NULL, device_count, devices, NULL, NULL, NULL);
	program = create(), references = 1;
	for (int i = 1; i < count; i++) take(steps[i]);
	release_kernels();
	release_program();
	CHECK_OK(clReleaseContext(context));
	return 0;
}
