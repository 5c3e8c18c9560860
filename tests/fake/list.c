// Prints "platform NAME" for each platform, in order, then "default NAME" for
// the one that NULL stands for. A failure prints "status CODE" or "no-default CODE".
// With the argument "devices", each platform's "device NAME" lines follow it.
// With "once" it does not ask for the default, which would repeat the search if there is no platform.
#include "check.h"

enum { MAX_ITEMS = 256 };

static void list_devices(cl_platform_id platform)
{
	cl_device_id devices[MAX_ITEMS];
	cl_uint count = 0;
	char name[1024];
	cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_ITEMS, devices, &count);
	if (status == CL_DEVICE_NOT_FOUND) return;
	CHECK_OK(status);
	for (cl_uint i = 0; i < count; i++) {
		CHECK_OK(clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL));
		printf("device %s\n", name);
	}
}

int main(int argc, char **argv)
{
	cl_platform_id platforms[MAX_ITEMS];
	cl_uint count = MAX_ITEMS + 1;
	char name[1024];
	cl_int status = clGetPlatformIDs(MAX_ITEMS, platforms, &count);
	CHECK(count <= MAX_ITEMS);
	CHECK_EQUAL(status, count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR);
	if (status != CL_SUCCESS) printf("status %d\n", status);
	for (cl_uint i = 0; i < count; i++) {
		CHECK_OK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
		printf("platform %s\n", name);
		if (argc > 1 && !strcmp(argv[1], "devices")) list_devices(platforms[i]);
	}
	if (argc > 1 && !strcmp(argv[1], "once")) return 0;
	status = clGetPlatformInfo(NULL, CL_PLATFORM_NAME, sizeof name, name, NULL);
	if (status == CL_SUCCESS) printf("default %s\n", name);
	else printf("no-default %d\n", status);
	return 0;
}
