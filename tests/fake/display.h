// For Windows programs that run under Wine.
#include <windows.h>

// The first time that a process lists the display adapters, Wine 10 starts its display driver there. That takes 9 MiB,
// resets the floating-point mode on arm64, and starts a desktop process unless another program is using one.
static inline void start_the_display(void)
{
	ULONG adapters[64][5];
	struct {
		ULONG count;
		void *adapters;
	} list = {ARRAYSIZE(adapters), adapters};
	const FARPROC enumerate = GetProcAddress(LoadLibraryA("gdi32.dll"), "D3DKMTEnumAdapters2");
	if (enumerate) ((LONG(WINAPI *)(void *))(void (*)(void))enumerate)(&list);
}
