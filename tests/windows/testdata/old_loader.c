// Imitates the old loaders that GPU toolkits ship. It has no clGetICDLoaderInfoOCLICD, and any call of it hangs.
#include <windows.h>

static int start(void)
{
	HKEY key;
	RegOpenKeyExA(HKEY_LOCAL_MACHINE, "SOFTWARE\\Khronos\\OpenCL\\Vendors", 0, KEY_READ, &key);
	GetProcAddress(LoadLibraryA("driver.dll"), "clIcdGetPlatformIDsKHR");
	Sleep(INFINITE);
	return 0;
}

__declspec(dllexport) int clGetPlatformIDs(void) { return start(); }
__declspec(dllexport) int clGetExtensionFunctionAddress(void) { return start(); }
