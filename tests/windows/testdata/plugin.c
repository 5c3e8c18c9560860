// A library that calls OpenCL from a static constructor and from DllMain, and prints what it got.
#include "host.h"

static void call(const char *moment)
{
	cl_platform_id platform = NULL;
	cl_device_id device = NULL;
	char line[100];
	const cl_int listed = clGetPlatformIDs(1, &platform, NULL);
	if (listed == CL_SUCCESS) CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	const cl_int forwarded = clFlush((cl_command_queue)device), translated = clRetainDevice(device);
	DWORD length = sprintf(line, "%s: listed %d, forwarded %d, translated %d\n", moment, listed, forwarded, translated);
	WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), line, length, &length, NULL);
}

__declspec(dllexport) void call_now(void)
{
	call("plain");
}

__attribute__((constructor)) static void construct(void)
{
	if (!getenv("ONLY_AT_EXIT")) call("constructor");
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *at_exit)
{
	(void)self;
	if (reason == DLL_PROCESS_ATTACH && !getenv("ONLY_AT_EXIT")) call("attach");
	if (reason == DLL_PROCESS_DETACH) call(at_exit ? "exit" : "detach");
	return TRUE;
}
