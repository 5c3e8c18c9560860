// A program with no C library, for Microsoft's conventions. It exits with the number of platforms.
__declspec(dllimport) int __stdcall clGetPlatformIDs(unsigned entries, void *platforms, unsigned *count);
int __stdcall clUnloadCompiler(void); // As the Khronos headers declare it, with no dllimport.
__declspec(dllimport) void __stdcall ExitProcess(unsigned status);

void start(void)
{
	unsigned count;
	ExitProcess(clGetPlatformIDs(0, 0, &count) == 0 && clUnloadCompiler() == 0 ? count : 99);
}
