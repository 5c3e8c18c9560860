// What ../freestanding_windows.go needs of the system.
#include <stdint.h>
#include <windows.h>

uintptr_t freestanding_swap_last_error(uintptr_t code)
{
	const DWORD previous = GetLastError();
	SetLastError((DWORD)code);
	return previous;
}

// MinGW's start-up calls this if it is set. MinGW's own definition would bring in a block of static TLS.
__attribute__((common)) PIMAGE_TLS_CALLBACK __dyn_tls_init_callback;
