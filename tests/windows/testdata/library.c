// A library that is no driver. Flags make it need another, say that it started, or fail to start.
#include <stdio.h>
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

#ifdef ANNOUNCES
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved)
{
	char path[MAX_PATH];
	(void)reserved;
	if (reason == DLL_PROCESS_ATTACH && GetModuleFileNameA(self, path, sizeof path)) printf("started %s\n", path);
	return TRUE;
}
#endif
