// A host that has no low thread-local slot left when it loads OpenCL.dll, and
// that keeps a value of its own in the word that Go's stock runtime then falls back on.
#include "host.h"

int main(void)
{
	void **word = &((NT_TIB *)NtCurrentTeb())->ArbitraryUserPointer;
	while (TlsAlloc() < TLS_MINIMUM_AVAILABLE) continue;
	const HMODULE library = LoadLibraryW(L"OpenCL.dll");
	cl_uint count = 0;
	*word = &count;
	CHECK_OK(((clmux_clGetPlatformIDs_fn)(fake_fn)GetProcAddress(library, "clGetPlatformIDs"))(0, NULL, &count));
	CHECK_EQUAL(count, 1);
	CHECK(*word == &count);
	return 0;
}
