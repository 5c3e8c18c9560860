// Stands in for the library of this name, where the Go runtime gets its random numbers.
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(void *buffer, SIZE_T size)
{
	return RtlGenRandom(buffer, size);
}
