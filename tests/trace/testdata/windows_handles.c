// Prints how many of its handles are of a trace file after many calls, and how many of those a child would inherit.
#include <windows.h>

#include "scenario.h"

int main(void)
{
	for (int i = 0; i < 20000; i++) first_device();
	int open = 0, inheritable = 0;
	for (uintptr_t handle = 4; handle < 4096; handle += 4) {
		char path[1024];
		DWORD flags;
		if (GetFileType((HANDLE)handle) != FILE_TYPE_DISK || !GetFinalPathNameByHandleA((HANDLE)handle, path, sizeof path, 0) || !strstr(path, ".cltrace")) continue;
		CHECK(GetHandleInformation((HANDLE)handle, &flags));
		open++;
		inheritable += (flags & HANDLE_FLAG_INHERIT) != 0;
	}
	printf("open %d\ninheritable %d\n", open, inheritable);
	return 0;
}
