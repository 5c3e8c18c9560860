// Opens the loader at run time, as hashcat and OpenCV do, and counts the platforms.
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
	void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
	if (!loader) {
		printf("refused: %s\n", dlerror());
		return 0;
	}
	int (*get_platforms)(unsigned, void *, unsigned *) = dlsym(loader, "clGetPlatformIDs");
	unsigned count = 0;
	const int status = get_platforms(0, NULL, &count);
	printf("platforms: %u\n", count);
	return status;
}
