// A library that is no driver. Flags make it need another, or fail to start.
#include <windows.h>

#ifdef NEEDS
__declspec(dllimport) int NEEDS(void);
#else
static int NEEDS(void) { return 0; }
#endif

#ifndef GIVES
#define GIVES unrelated
#endif

__declspec(dllexport) int GIVES(void)
{
	return NEEDS();
}

#ifdef REFUSES
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved)
{
	(void)self, (void)reason, (void)reserved;
	return FALSE;
}
#endif
