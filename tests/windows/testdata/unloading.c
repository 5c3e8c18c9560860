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
	Sleep(50); // Go's threads run on.
}

MAIN(CASE(never_called), CASE(called))
