// Makes translated calls, answered queries and extension look-ups on every
// platform. Each is a fake of OpenCL 1.1 with the suffix of its own name.
#include "check.h"

static void use(cl_platform_id platform)
{
	char name[64], function[80];
	cl_device_id device;
	cl_version version;
	cl_int status;
	const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
	const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	const cl_context context = clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, &status);
	CHECK_OK(status);
	CHECK(clCreateCommandQueueWithProperties(context, device, profiling, &status));
	CHECK_OK(status);
	CHECK(clCreateBufferWithProperties(context, NULL, 0x100000001, 4096, NULL, &status));
	CHECK_OK(clGetDeviceInfo(device, CL_DEVICE_NUMERIC_VERSION, sizeof version, &version, NULL));
	CHECK_EQUAL(version, CL_MAKE_VERSION(1, 1, 0));
	CHECK_EQUAL(clSetKernelArgSVMPointer((cl_kernel)context, 0, NULL), CL_INVALID_OPERATION);

	CHECK_OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
	sprintf(function, "clWho%s", name);
	const fake_identify_fn identify = (fake_identify_fn)clGetExtensionFunctionAddress(function);
	CHECK(identify && identify == (fake_identify_fn)clGetExtensionFunctionAddressForPlatform(platform, function));
	printf("used %s\n", identify());
}

int main(void)
{
	cl_platform_id platforms[8];
	cl_uint count;
	CHECK_OK(clGetPlatformIDs(8, platforms, &count));
	for (cl_uint i = 0; i < count; i++) use(platforms[i]);
	return 0;
}
