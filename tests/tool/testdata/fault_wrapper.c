// A driver that wraps another and adds one fault. The other driver is at this
// library's path plus ".inner", and this library's name picks the fault: libFAULT*.so.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake.h"

static const char *self;
static void *inner;
static fake_fn own[CLMUX_SLOTS];
static int has_doubles;

static int fault_is(const char *fault) { return !strncmp(strrchr(self, '/') + strlen("/lib"), fault, strlen(fault)); }

static const char *beside(const char *ending)
{
	static char path[4096];
	snprintf(path, sizeof path, "%s%s", self, ending);
	return path;
}

static int loaded_after_another(void) { return strcmp(getenv("FIRST_WRAPPER"), self) != 0; }

static void ignore(int signal) { (void)signal; }

static void make_noise(void)
{
	static const char forged[] = "0\tcrashed\tforged\n{\"ok\": \033[31m\n";
	for (int i = 0; i < 5000; i++)
		for (int fd = 1; fd <= 3; fd++)
			if (write(fd, forged, sizeof forged - 1) < 0) continue;
}

static void start_helper_and_hang(void)
{
	if (fork() == 0) {
		FILE *file = fopen(beside(".pid"), "w");
		fprintf(file, "%d\n", getpid());
		fclose(file);
	}
	for (;;) pause();
}

__attribute__((constructor)) static void load(void)
{
	Dl_info info;
	dladdr(&inner, &info);
	self = info.dli_fname;
	inner = dlopen(realpath(beside(".inner"), NULL), RTLD_NOW);
	if (fault_is("clash") || fault_is("lateclash")) setenv("FIRST_WRAPPER", self, 0);
	if (fault_is("clash") && loaded_after_another()) abort();
	if (fault_is("noisy")) make_noise();
	if (fault_is("forker")) start_helper_and_hang();
	if (fault_is("closer")) closefrom(3), pause();
	if (fault_is("quitter")) exit(0);
	if (fault_is("wild")) fputs("last \033[2Jwords\n", stderr), *(volatile int *)(uintptr_t)getpid() = 1;
	if (fault_is("signals")) signal(SIGUSR1, ignore), signal(SIGSEGV, ignore);
}

__attribute__((destructor)) static void unload(void)
{
	if (fault_is("badexit")) abort();
}

static cl_program create_program(cl_context context, cl_uint count, const char **sources, const size_t *lengths, cl_int *status)
{
	const char *source = sources[0];
	has_doubles = strstr(source, "length(") && strstr(source, "double4");
	// As hardware without byte stores does it: the whole word is written.
	if (fault_is("bytes") && strstr(source, "uchar"))
		source = "kernel void test(global uint *out) { uint i = get_global_id(0); out[i / 4] = (uchar)(i * 3 + 1) << i % 4 * 8; }";
	if (fault_is("floats") && has_doubles)
		source = "kernel void test(global double *out) { float4 v = (float4)(get_global_id(0) + 0.1f, 2, 3, 4); out[get_global_id(0)] = length(v) + sqrt(dot(v, v) + 1); }";
	if (fault_is("compiler")) source = "kernel void test(global uint *out) { out[0] = no_such_builtin; }";
	return ((clmux_clCreateProgramWithSource_fn)own[CLMUX_clCreateProgramWithSource])(context, count, &source, lengths, status);
}

static cl_int finish(cl_command_queue queue)
{
	// As a CPU driver loads a compiled kernel, whose built-ins are bound at their first call.
	if (fault_is("doubles") && has_doubles) ((void (*)(void))dlsym(dlopen(beside(".kernel"), RTLD_LAZY), "run"))();
	if (fault_is("lateclash") && loaded_after_another()) abort();
	return ((clmux_clFinish_fn)own[CLMUX_clFinish])(queue);
}

static void patch(fake_fn *table, int slot, fake_fn function)
{
	const uintptr_t page = sysconf(_SC_PAGESIZE);
	if (own[slot]) return;
	mprotect((void *)((uintptr_t)&table[slot] & ~(page - 1)), page, PROT_READ | PROT_WRITE);
	own[slot] = table[slot];
	table[slot] = function;
}

static void *inner_function(const char *name)
{
	return ((clmux_clGetExtensionFunctionAddress_fn)dlsym(inner, "clGetExtensionFunctionAddress"))(name);
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	const cl_int status = ((clmux_clGetPlatformIDs_fn)inner_function("clIcdGetPlatformIDsKHR"))(room, platforms, count);
	if (status == CL_SUCCESS && platforms) {
		patch(*(fake_fn **)platforms[0], CLMUX_clCreateProgramWithSource, (fake_fn)create_program);
		patch(*(fake_fn **)platforms[0], CLMUX_clFinish, (fake_fn)finish);
	}
	return status;
}

// ocl-icd asks for this one by name.
cl_int clGetPlatformInfo(cl_platform_id platform, cl_uint name, size_t room, void *value, size_t *size)
{
	return ((clmux_clGetPlatformInfo_fn)(*(fake_fn **)platform)[CLMUX_clGetPlatformInfo])(platform, name, room, value, size);
}

void *clGetExtensionFunctionAddress(const char *name)
{
	return strcmp(name, "clIcdGetPlatformIDsKHR") ? inner_function(name) : (void *)get_platforms;
}
