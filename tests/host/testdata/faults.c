// Faults that are injected into the library's Go, on Linux and Windows. The argument
// is how far runtime.freestandingHeap lies from clGetPlatformIDs.
#ifdef _WIN32
#include "scenario.h"

#include <windows.h>
#else
// Keep the headers from renaming mmap to mmap64, whatever the compiler's defaults are.
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include "host.h"

#include <dlfcn.h>
#include <sys/mman.h>
#endif

static bool memory_is_short;

#ifdef _WIN32

static void *WINAPI allocate_unless_short(void *address, SIZE_T size, DWORD type, DWORD protection)
{
	return memory_is_short ? NULL : VirtualAlloc(address, size, type, protection);
}

// Returns clGetPlatformIDs, having taken over the library's import of VirtualAlloc.
static char *prepare_library(void)
{
	char *base = (char *)GetModuleHandleW(L"OpenCL.dll");
	const IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
	const IMAGE_DATA_DIRECTORY *table = &headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
	const void *wanted = (void *)GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "VirtualAlloc");
	void **imports = (void *)(base + table->VirtualAddress);
	CHECK(VirtualProtect(imports, table->Size, PAGE_READWRITE, &(DWORD){0}));
	for (size_t i = 0; i < table->Size / sizeof *imports; i++) {
		if (imports[i] == wanted) imports[i] = (void *)allocate_unless_short;
	}
	return (char *)GetProcAddress((HMODULE)base, "clGetPlatformIDs");
}

#else

static __typeof__(mmap) *real_mmap;

// The fake driver's own mappings are smaller than the library's heap grows by.
FAKE_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
	return memory_is_short && size != 2 * (size_t)getpagesize() ? MAP_FAILED : real_mmap(address, size, protection, flags, file, offset);
}

#ifdef __GLIBC__
// The library calls this instead if it was built with -D_FILE_OFFSET_BITS=64.
FAKE_EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
	return mmap(address, size, protection, flags, file, (off_t)offset);
}
#endif

static char *prepare_library(void)
{
	real_mmap = dlsym(RTLD_NEXT, "mmap");
	return dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
}

#endif

// Gives the library's heap a chunk with this much room in it, and no more after that.
static void leave_room(size_t room)
{
	enum { CHUNK_SIZE = 256 << 10, HEADER_SIZE = 24 };
	static uintptr_t **heap;
	if (!heap) heap = (uintptr_t **)(prepare_library() + atol(arguments[0]));
	CHECK(*heap = calloc(1, CHUNK_SIZE));
	**heap = CHUNK_SIZE - HEADER_SIZE - room;
	memory_is_short = true;
}

// Repeats a call with ever more room, so that it fails further and further on, until it works.
static int count_failures(cl_int (*call)(void), size_t step)
{
	for (int failures = 0;; failures++) {
		leave_room(failures * step);
		const cl_int status = call();
		memory_is_short = false;
		if (status == CL_SUCCESS) return failures;
		CHECK_EQUAL(status, CL_OUT_OF_HOST_MEMORY);
	}
}

static cl_int list_platforms(void)
{
	cl_uint count = 99;
	const cl_int status = clGetPlatformIDs(0, NULL, &count);
	CHECK_EQUAL(count, status == CL_SUCCESS);
	return status;
}

static void no_memory_in_the_first_call(void)
{
#ifndef _WIN32
	const int files = count_descriptors();
#endif
	CHECK(count_failures(list_platforms, 96) > 50);
#ifndef _WIN32
	CHECK_EQUAL(count_descriptors(), files); // Deferred calls have run.
#endif
	every_kind_of_call();
}

static cl_device_id device;

static cl_int flush(void)
{
	return clFlush((cl_command_queue)device);
}

static cl_int create_queue(void)
{
	cl_int status = 1;
	const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
	const bool created = clCreateCommandQueueWithProperties((cl_context)device, device, profiling, &status);
	CHECK_EQUAL(created, status == CL_SUCCESS);
	return status;
}

// A forwarded call needs no memory. The queue needs a record of its list, which the next queue uses again.
static void no_memory_in_later_calls(void)
{
	leave_room(200 << 10);
	device = first_device();
	CHECK_EQUAL(count_failures(flush, 8), 0);
	CHECK(count_failures(create_queue, 8) > 0);
	CHECK_EQUAL(count_failures(flush, 8) + count_failures(create_queue, 8), 0);
	every_kind_of_call();
}

// The loader asks for the device's version with a size_ret inside its clmux_call, 12 bytes after the slot's number.
static void corrupt_the_slot(const char *stage, const uint64_t *args)
{
	if (!strcmp(stage, "clGetDeviceInfo") && args[1] == CL_DEVICE_VERSION) *(int32_t *)(uintptr_t)(args[4] - 12) = 9999;
}

static void a_panic(void)
{
	leave_room(200 << 10);
	memory_is_short = false;
	device = first_device();
	in_driver = corrupt_the_slot;
	cl_version version;
	for (int i = 0; i < 3; i++) CHECK_EQUAL(clGetDeviceInfo(device, CL_DEVICE_NUMERIC_VERSION, sizeof version, &version, NULL), CL_OUT_OF_HOST_MEMORY);
	in_driver = NULL;
	every_kind_of_call();
}

MAIN(SCENARIO(no_memory_in_the_first_call), SCENARIO(no_memory_in_later_calls), SCENARIO(a_panic))
