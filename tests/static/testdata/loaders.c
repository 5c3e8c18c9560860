// Usage: loaders STEP... A step is "program", a library to open and use, or "close" for the library used last.
// The libraries are builds of user.c, and so is the program if it has a loader.
#include "check.h"

#ifdef _WIN32
#include <windows.h>
#define dlopen(path, mode) LoadLibraryA(path)
#define dlsym(library, name) (void *)GetProcAddress(library, name)
#define dlclose(library) !FreeLibrary(library)
#else
#include <dlfcn.h>
#endif

void use_opencl(const char *label);

int main(int argc, char **argv)
{
	void *library = NULL;
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "close")) {
			CHECK_OK(dlclose(library));
#ifndef WITHOUT_LOADER
		} else if (!strcmp(argv[i], "program")) {
			use_opencl("used");
#endif
		} else {
			CHECK(library = dlopen(argv[i], RTLD_NOW | (getenv("OPEN_GLOBALLY") ? RTLD_GLOBAL : 0)));
			((void (*)(const char *))dlsym(library, "use_opencl"))("used");
		}
	}
	return 0;
}
