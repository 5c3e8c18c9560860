// A host that loads and frees OpenCL.dll by hand.
#include "host.h"

enum { CYCLES = 100 };

static void never_called(void)
{
	const DWORD slot = TlsAlloc();
	TlsFree(slot);
	for (int i = 0; i < CYCLES; i++) {
		const HMODULE library = LoadLibraryW(L"OpenCL.dll");
		CHECK(library);
		if (i == 0) CHECK_EQUAL(count_threads(), 1);
		CHECK(FreeLibrary(library));
		CHECK(!GetModuleHandleW(L"OpenCL.dll"));
	}
	CHECK_EQUAL(TlsAlloc(), slot);
}

static void called(void)
{
	for (int i = 0; i < CYCLES; i++) {
		const HMODULE library = LoadLibraryW(L"OpenCL.dll");
		cl_uint count = 0;
		CHECK_OK(((clmux_clGetPlatformIDs_fn)(fake_fn)GetProcAddress(library, MAKEINTRESOURCEA(85)))(0, NULL, &count));
		CHECK_EQUAL(count, 1);
		CHECK(FreeLibrary(library));
		CHECK(GetModuleHandleW(L"OpenCL.dll"));
	}
}

static cl_int list_platforms(void)
{
	const HMODULE library = LoadLibraryW(L"OpenCL.dll");
	const cl_int status = ((clmux_clGetPlatformIDs_fn)(fake_fn)GetProcAddress(library, "clGetPlatformIDs"))(0, NULL, &(cl_uint){0});
	CHECK(FreeLibrary(library));
	return status;
}

// The argument is the driver, which is registered only after many calls have found none.
static void called_without_drivers(void)
{
	for (int i = 0; i < 5; i++) CHECK_EQUAL(list_platforms(), CL_PLATFORM_NOT_FOUND_KHR);
	const int64_t committed = count_memory(MEM_COMMIT);
	for (int i = 0; i < CYCLES; i++) CHECK_EQUAL(list_platforms(), CL_PLATFORM_NOT_FOUND_KHR);
	CHECK_EQUAL(count_memory(MEM_COMMIT) - committed, 0);
	CHECK_OK(RegSetKeyValueA(HKEY_LOCAL_MACHINE, "SOFTWARE\\Khronos\\OpenCL\\Vendors", arguments[0], REG_DWORD, &(DWORD){0}, sizeof(DWORD)));
	CHECK_OK(list_platforms());
}

// Prints the KiB that the loader and the fake driver take together.
static void address_space_taken(void)
{
	load_system_libraries();
	const int64_t free = count_memory(MEM_FREE), committed = count_memory(MEM_COMMIT);
	called();
	// 32-bit Wine reports some free ranges as reserved, so a library loaded there shows only as committed memory.
	printf("took %d\n", (int)max(free - count_memory(MEM_FREE), count_memory(MEM_COMMIT) - committed));
}

MAIN(SCENARIO(address_space_taken), SCENARIO(never_called), SCENARIO(called), SCENARIO(called_without_drivers))
