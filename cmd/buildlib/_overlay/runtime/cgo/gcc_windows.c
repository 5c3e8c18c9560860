// The Windows calls that ../freestanding_windows.go makes through C.
#include <stdint.h>
#include <windows.h>

uintptr_t freestanding_swap_last_error(uintptr_t code)
{
	const DWORD previous = GetLastError();
	SetLastError((DWORD)code);
	return previous;
}

// MinGW's start-up code calls this pointer unless it is NULL. Defining it here keeps the linker
// from taking MinGW's own definition, which would give the DLL a block of static TLS.
__attribute__((common)) PIMAGE_TLS_CALLBACK __dyn_tls_init_callback;
