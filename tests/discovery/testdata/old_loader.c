// Imitates the old loaders that GPU toolkits ship. It has no clGetICDLoaderInfoOCLICD, loads every registered library
// at its first call, and deadlocks if it is registered itself.
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void load_drivers(void)
{
	char folder[2048], path[4096];
	snprintf(folder, sizeof folder, "%s/etc/OpenCL/vendors/", getenv("CLMUX_SYSROOT"));
	DIR *listing = opendir(folder);
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		snprintf(path, sizeof path, "%s%s", folder, entry->d_name);
		FILE *file = fopen(path, "r");
		void *library = file && fscanf(file, "%4095s", path) == 1 ? dlopen(path, RTLD_NOW) : NULL;
		void *(*look_up)(const char *) = library ? (void *(*)(const char *))dlsym(library, "clGetExtensionFunctionAddress") : NULL;
		if (look_up) look_up("clIcdGetPlatformIDsKHR");
	}
}

static int start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_drivers);
	return -1001;
}

int clGetPlatformIDs(void) { return start(); }
int clGetPlatformInfo(void) { return start(); }
int clGetDeviceIDs(void) { return start(); }
void *clGetExtensionFunctionAddress(void) { return start(), NULL; }
