// A table whose functions were made at run time, and so lie in no library's code.
// Usage: generated mapped|static [no-proc]. With no-proc, the process cannot open /proc.
#define _GNU_SOURCE
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.h"

enum { ANSWER = 42, LARGEST_PAGE = 65536 };

#ifdef __aarch64__
static const uint32_t returns_answer[] = {0x52800000 | ANSWER << 5, 0xD65F03C0};
#elif defined(__arm__)
static const uint32_t returns_answer[] = {0xE3A00000 | ANSWER, 0xE12FFF1E};
#elif defined(__riscv)
static const uint32_t returns_answer[] = {0x00000513 | ANSWER << 20, 0x00008067};
#else
static const uint8_t returns_answer[] = {0xB8, ANSWER, 0, 0, 0, 0xC3};
#endif

// Each copy has its own address, because the loader would take a repeated address for a shared stub.
static void generate(char *page, fake_fn *table, const int *slots, int count)
{
	for (int i = 0; i < count; i++) table[slots[i]] = (fake_fn)memcpy(page + 16 * i, returns_answer, sizeof returns_answer);
	__builtin___clear_cache(page, page + 16 * count);
	CHECK_EQUAL(mprotect(page, getpagesize(), PROT_READ | PROT_EXEC), 0);
}

int main(int argc, char **argv)
{
	static char room[2 * LARGEST_PAGE];
	static fake_fn table[CLMUX_SLOTS];
	cl_platform_id platform;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	fake_object object = *(fake_object *)platform;
	object.dispatch = memcpy(table, object.dispatch, sizeof table);

	char *page = (char *)(((uintptr_t)room + LARGEST_PAGE) & -(uintptr_t)LARGEST_PAGE);
	if (!strcmp(argv[1], "mapped")) page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	// The driver claims 1.1. Generate a core function, an extension function, and two functions newer than 1.1.
	generate(page, table, (const int[]){CLMUX_clFlush, CLMUX_clRetainDeviceEXT, CLMUX_clGetPipeInfo, CLMUX_clSetContextDestructorCallback}, 4);
	table[CLMUX_clSetContextDestructorCallback] = (fake_fn)(uintptr_t)0x1234;
	if (argc > 2) CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}), 0);

	void *handle = &object;
	CHECK_EQUAL(clFlush(handle), ANSWER);
	CHECK_EQUAL(clRetainDeviceEXT(handle), ANSWER);
	CHECK_EQUAL(clGetPipeInfo(handle, 0, 0, NULL, NULL), ANSWER);
	CHECK_OK(clSetKernelArgSVMPointer(handle, 0, NULL));
	CHECK_EQUAL(clSetContextDestructorCallback(handle, NULL, NULL), CL_INVALID_OPERATION);
	// What seemed to be past the table's end becomes part of it.
	table[CLMUX_clSetContextDestructorCallback] = (fake_fn)(void *)(page + 16 * 3);
	CHECK_EQUAL(clSetContextDestructorCallback(handle, NULL, NULL), ANSWER);
	return 0;
}
