// Prints, for each platform, what each device type selects: through
// clGetDeviceIDs, and through a context made from that type. With an argument
// it does so in a forked child.
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static void print_devices(const char *how, const char *type, cl_int status, cl_device_id *devices, size_t count)
{
	printf("%s %s:", how, type);
	if (status != CL_SUCCESS) printf(" %d", status);
	for (size_t i = 0; status == CL_SUCCESS && i < count; i++) {
		char name[64];
		CHECK_OK(clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL));
		printf(" %s", name);
	}
	puts("");
}

static void select_type(cl_platform_id platform, const char *name, cl_device_type type)
{
	cl_device_id devices[8];
	cl_uint count = 0;
	size_t size = 0;
	cl_int status = clGetDeviceIDs(platform, type, 8, devices, &count);
	print_devices("ids", name, status, devices, count);
	cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
	cl_context context = clCreateContextFromType(platform ? properties : NULL, type, NULL, NULL, &status);
	if (context) CHECK_OK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size));
	print_devices("context", name, status, devices, size / sizeof *devices);
}

int main(int argc, char **argv)
{
	(void)argv;
	cl_platform_id platform;
	cl_device_id two[2] = {NULL, NULL};
	int status;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	if (argc > 1 && fork() != 0) return wait(&status) < 0 || status != 0;

	for (int i = 0; i < 300; i++) CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, two, NULL));
	CHECK(two[0] && !two[1]);
	CHECK_EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, two, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clGetDeviceIDs(platform, 0, 1, two, NULL), CL_INVALID_DEVICE_TYPE);
	select_type(platform, "all", CL_DEVICE_TYPE_ALL);
	select_type(platform, "gpu", CL_DEVICE_TYPE_GPU);
	select_type(platform, "cpu", CL_DEVICE_TYPE_CPU);
	select_type(NULL, "default", CL_DEVICE_TYPE_DEFAULT);
	return 0;
}
