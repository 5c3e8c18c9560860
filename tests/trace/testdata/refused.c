// Calls that clmux refuses on a driver of OpenCL 1.1, and builds that a real driver may refuse.
#include "scenario.h"

#include <pthread.h>

static cl_device_id device;
static cl_context context;

static void CL_CALLBACK hear(const char *text, const void *data, size_t size, void *user)
{
	(void)text, (void)data, (void)size, (void)user;
	puts("heard an error");
}

static void set_up(void)
{
	device = first_device();
	CHECK(context = clCreateContext(NULL, 1, &device, hear, NULL, NULL));
}

static void *lack(void *unused)
{
	CHECK_OK(clRetainContext(context));
	CHECK(!clSVMAlloc(context, 0, 8, 0));
	clSVMFree(context, NULL);
	CHECK(!clCreatePipe(context, 0, 4, 4, NULL, NULL));
	CHECK_OK(clReleaseContext(context));
	return unused;
}

static void lacks(void)
{
	set_up();
	lack(NULL);
	CHECK_OK(clReleaseContext(context));
}

static void lacks_in_threads(void)
{
	pthread_t threads[8];
	set_up();
	for (int i = 0; i < 8; i++) CHECK_OK(pthread_create(&threads[i], NULL, lack, NULL));
	for (int i = 0; i < 8; i++) CHECK_OK(pthread_join(threads[i], NULL));
	CHECK_OK(clReleaseContext(context));
}

// The tracer asks about a new kernel's arguments, which needs OpenCL 1.2.
static void makes_a_kernel(void)
{
	const cl_kernel kernel = clCreateKernel((cl_program)first_device(), "k", NULL);
	CHECK_OK(clReleaseKernel(kernel));
}

static cl_program program_of(const char *source)
{
	return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

// Prints what the program can see of a build.
static void finish(cl_program program, cl_int status)
{
	cl_build_status state;
	cl_uint references;
	CHECK_OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof state, &state, NULL));
	CHECK_OK(clReleaseProgram(program));
	CHECK_OK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, NULL));
	printf("status %d, state %d, references %u\n", status, state, references);
	CHECK_OK(clReleaseContext(context));
}

// The arguments are the source and, if there are any, the options.
static void builds(void)
{
	set_up();
	const cl_program program = program_of(arguments[0]);
	finish(program, clBuildProgram(program, 0, NULL, arguments[1], NULL, NULL));
}

// The source is a header.
static void compiles(void)
{
	set_up();
	const cl_program program = program_of("#include \"given.h\""), header = program_of(arguments[0]);
	const cl_int status = clCompileProgram(program, 1, &device, arguments[1], 1, &header, &(const char *){"given.h"}, NULL, NULL);
	CHECK_OK(clReleaseProgram(header));
	finish(program, status);
}

MAIN(SCENARIO(lacks), SCENARIO(lacks_in_threads), SCENARIO(makes_a_kernel), SCENARIO(builds), SCENARIO(compiles))
