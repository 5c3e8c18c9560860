// A host that has used all the low TLS slots before it loads OpenCL.dll. It keeps its own value in
// ArbitraryUserPointer, which the standard Go runtime would then use for its TLS.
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
