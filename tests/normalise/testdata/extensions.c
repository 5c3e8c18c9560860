// Usage: extensions CASE
// Checks sub-devices, migration and shared virtual memory against the driver's own.
#include "native.h"

#define PARTITION(...) ((const cl_device_partition_property[]){__VA_ARGS__, 0})
#define PARTITION_EXT(...) ((const cl_device_partition_property_ext[]){__VA_ARGS__, 0})

enum { UNITS = 4 };

static void check_same_answer(cl_device_id of, cl_device_info name)
{
	char ours[128] = "", theirs[128] = "";
	CHECK_OK(clGetDeviceInfo(of, name, sizeof ours, ours, NULL));
	CHECK_OK(NATIVE(clGetDeviceInfo)(of, name, sizeof theirs, theirs, NULL));
	if (memcmp(ours, theirs, sizeof ours)) CHECK_EQUAL(name, 0);
}

static void check_partition(const cl_device_partition_property *list, cl_uint want_count, cl_uint last_units)
{
	cl_device_id parts[UNITS] = {0};
	cl_uint count = 0;
	CHECK_OK(clCreateSubDevices(device, list, 0, NULL, NULL));
	CHECK_OK(clCreateSubDevices(device, list, 0, NULL, &count));
	CHECK_EQUAL(count, want_count);
	CHECK_EQUAL(clCreateSubDevices(device, list, count - 1, parts, NULL), CL_INVALID_VALUE);
	CHECK(!parts[0]);
	CHECK_OK(clCreateSubDevices(device, list, UNITS, parts, NULL));
	CHECK_EQUAL(INFO(cl_uint, clGetDeviceInfo, parts[count - 1], CL_DEVICE_MAX_COMPUTE_UNITS), last_units);
	for (cl_uint i = 0; i < count; i++) {
		CHECK_OK(clRetainDevice(parts[i]));
		CHECK_EQUAL(INFO(cl_uint, clGetDeviceInfo, parts[i], CL_DEVICE_REFERENCE_COUNT), 2);
		check_same_answer(parts[i], CL_DEVICE_PARENT_DEVICE);
		check_same_answer(parts[i], CL_DEVICE_PARTITION_TYPE);
		CHECK_OK(clReleaseDevice(parts[i]));
		CHECK_OK(clReleaseDevice(parts[i]));
	}
}

static void sub_devices(void)
{
	for (cl_device_info name = CL_DEVICE_PARENT_DEVICE; name <= CL_DEVICE_PARTITION_TYPE; name++) check_same_answer(device, name);
	check_partition(PARTITION(CL_DEVICE_PARTITION_EQUALLY, 2), 2, 2);
	check_partition(PARTITION(CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 2, 0), 3, 2);
	const cl_device_partition_property *bad[] = {
		NULL, PARTITION(0), PARTITION(CL_DEVICE_PARTITION_EQUALLY_EXT, 1), PARTITION(CL_DEVICE_PARTITION_EQUALLY, 0),
		PARTITION(CL_DEVICE_PARTITION_BY_COUNTS, UNITS, 1, 0), PARTITION(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, 3),
	};
	for (size_t i = 0; i < COUNT(bad); i++) {
		cl_uint count;
		const cl_int theirs = NATIVE(clCreateSubDevices)(device, bad[i], 0, NULL, &count);
		CHECK(theirs != CL_SUCCESS);
		CHECK_EQUAL(clCreateSubDevices(device, bad[i], 0, NULL, &count), theirs);
	}
}

static void fission(void)
{
	const clmux_clCreateSubDevicesEXT_fn create = clGetExtensionFunctionAddress("clCreateSubDevicesEXT");
	const clmux_clRetainDeviceEXT_fn retain = clGetExtensionFunctionAddress("clRetainDeviceEXT"), release = clGetExtensionFunctionAddress("clReleaseDeviceEXT");
	const cl_device_partition_property_ext *counts = PARTITION_EXT(CL_DEVICE_PARTITION_BY_COUNTS_EXT, 3, 1, 0);
	cl_device_id parts[2] = {0};
	cl_uint count = 0;
	CHECK_EQUAL(create(device, counts, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(create(device, counts, 0, parts, &count), CL_INVALID_VALUE);
	CHECK_EQUAL(create(device, PARTITION_EXT(CL_DEVICE_PARTITION_EQUALLY, 1), 0, NULL, &count), getenv("HIDER_EXTENSIONS") ? CL_INVALID_PROPERTY : CL_INVALID_VALUE);
	CHECK_EQUAL(create(device, PARTITION_EXT(CL_DEVICE_PARTITION_BY_COUNTS_EXT, UNITS, 1, 0), 0, NULL, &count), CL_INVALID_PARTITION_COUNT_EXT);
	CHECK_OK(create(device, counts, 1, parts, &count));
	CHECK(count == 2 && !parts[1]);
	CHECK_EQUAL(INFO(cl_uint, clGetDeviceInfo, parts[0], CL_DEVICE_MAX_COMPUTE_UNITS), 3);
	CHECK_OK(retain(parts[0]));
	CHECK_EQUAL(INFO(cl_uint, clGetDeviceInfo, parts[0], CL_DEVICE_REFERENCE_COUNT), 2);
	CHECK_OK(release(parts[0]));
	CHECK_EQUAL(INFO(cl_uint, clGetDeviceInfo, parts[0], CL_DEVICE_REFERENCE_COUNT), 1);
	CHECK_OK(release(parts[0]));
}

// Waits for a command, releases its event, and returns its type.
static cl_command_type type_of(cl_event event)
{
	CHECK_OK(clWaitForEvents(1, &event));
	const cl_command_type type = INFO(cl_command_type, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE);
	CHECK_OK(clReleaseEvent(event));
	return type;
}

static void check_migration_arguments(cl_command_queue queue, cl_mem buffer)
{
	const cl_context other = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
	const cl_mem foreign[] = {buffer, CREATE(clCreateBuffer, other, 0, 4, NULL)};
	CHECK_EQUAL(clEnqueueMigrateMemObjects(queue, 0, &buffer, 0, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueMigrateMemObjects(queue, 1, NULL, 0, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueMigrateMemObjects(queue, 1, &buffer, 4, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_EQUAL(clEnqueueMigrateMemObjects(queue, 2, (cl_mem[]){buffer, NULL}, 0, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
	CHECK_EQUAL(clEnqueueMigrateMemObjects(queue, 2, foreign, 0, 0, NULL, NULL), CL_INVALID_CONTEXT);
	CHECK_EQUAL(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
	CHECK_OK(clReleaseMemObject(foreign[1]));
	CHECK_OK(clReleaseContext(other));
}

// Returns the type of the command that waited for a list in a queue of that order.
static cl_command_type migrate_in(cl_command_queue_properties order)
{
	const cl_command_queue queue = new_queue(order);
	char text[4] = "abc";
	const cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof text, text), spare = CREATE(clCreateBuffer, context, 0, 4, NULL);
	check_migration_arguments(queue, buffer);
	cl_event gate = CREATE(clCreateUserEvent, context), gated, ungated;
	CHECK_OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, 1, &gate, &gated));
	CHECK_OK(clEnqueueMigrateMemObjects(queue, 1, &spare, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, &ungated));
	check_pending(queue, gated);
	if (order) CHECK_OK(clWaitForEvents(1, &ungated));
	else check_pending(queue, ungated);
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	type_of(gate), type_of(ungated);
	const cl_command_type type = type_of(gated);
	CHECK_OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof text, memset(text, 0, sizeof text), 0, NULL, NULL));
	CHECK(!strcmp(text, "abc"));
	CHECK_OK(clReleaseMemObject(buffer));
	CHECK_OK(clReleaseMemObject(spare));
	CHECK_OK(clReleaseCommandQueue(queue));
	return type;
}

static void migration(void)
{
	migrate_in(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	CHECK_EQUAL(migrate_in(0), getenv("HIDER_EXTENSIONS") ? CL_COMMAND_MIGRATE_MEM_OBJECTS : CL_COMMAND_MARKER);
}

static cl_bool uses_svm(void *host)
{
	const cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, host);
	cl_bool theirs;
	CHECK_OK(NATIVE(clGetMemObjectInfo)(buffer, CL_MEM_USES_SVM_POINTER, sizeof theirs, &theirs, NULL));
	CHECK_EQUAL(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER), theirs);
	CHECK_OK(clReleaseMemObject(buffer));
	return theirs;
}

static void add_through_pointer(cl_command_queue queue, int *numbers)
{
	const char *source = "kernel void add(global int *n) { n[get_global_id(0)] += get_global_id(0); }";
	const cl_program program = CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
	CHECK_OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	const cl_kernel kernel = CREATE(clCreateKernel, program, "add");
	CHECK_OK(clSetKernelArgSVMPointer(kernel, 0, numbers));
	CHECK_OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof numbers, &numbers));
	CHECK_OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof(cl_bool), &(cl_bool){CL_FALSE}));
	CHECK_OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){4}, NULL, 0, NULL, NULL));
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseKernel(kernel));
	CHECK_OK(clReleaseProgram(program));
}

static void shared_memory(void)
{
	enum { SIZE = 4 * sizeof(int), ALIGNMENT = 128 };
	CHECK(INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES));
	check_same_answer(device, CL_DEVICE_SVM_CAPABILITIES);
	const cl_command_queue queue = new_queue(0);
	int *first = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, ALIGNMENT), *second = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0), plain;
	CHECK(first && second && (uintptr_t)first % ALIGNMENT == 0);
	CHECK(!clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 3));
	uses_svm(first);
	CHECK(!uses_svm(&plain));

	cl_event event;
	const clmux_clEnqueueSVMMemFill_fn fill = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueSVMMemFillARM");
	CHECK_OK(fill(queue, first, &(int){1}, sizeof(int), SIZE, 0, NULL, &event));
	CHECK_EQUAL(type_of(event), CL_COMMAND_SVM_MEMFILL_ARM);
	CHECK_OK(clEnqueueSVMMemFill(queue, first, &(int){10}, sizeof(int), SIZE, 0, NULL, &event));
	CHECK_EQUAL(type_of(event), CL_COMMAND_SVM_MEMFILL);
	CHECK_EQUAL(clEnqueueSVMUnmap(queue, NULL, 0, NULL, NULL), CL_INVALID_VALUE);
	CHECK_OK(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){first}, NULL, 0, 0, NULL, &event));
	CHECK_EQUAL(type_of(event), CL_COMMAND_MARKER);
	CHECK_EQUAL(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){NULL}, NULL, 0, 0, NULL, NULL), CL_INVALID_VALUE);
	add_through_pointer(queue, first);
	CHECK_OK(clEnqueueSVMMemcpy(queue, CL_FALSE, second, first, SIZE, 0, NULL, &event));
	CHECK_EQUAL(type_of(event), CL_COMMAND_SVM_MEMCPY);
	CHECK_OK(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_READ, second, SIZE, 0, NULL, &event));
	CHECK_EQUAL(type_of(event), CL_COMMAND_SVM_MAP);
	CHECK(!memcmp(second, (int[]){10, 11, 12, 13}, SIZE));
	CHECK_OK(clEnqueueSVMUnmap(queue, second, 0, NULL, &event));
	CHECK_EQUAL(type_of(event), CL_COMMAND_SVM_UNMAP);
	CHECK_OK(clEnqueueSVMFree(queue, 1, (void *[]){second}, NULL, NULL, 0, NULL, &event));
	CHECK_EQUAL(type_of(event), CL_COMMAND_SVM_FREE);
	clSVMFree(context, first);
	CHECK_OK(clReleaseCommandQueue(queue));
}

int main(int argc, char **argv)
{
	static const test_case cases[] = {{"sub-devices", sub_devices}, {"fission", fission}, {"migration", migration}, {"svm", shared_memory}};
	CHECK_EQUAL(argc, 2);
	return run_without_leaks(cases, COUNT(cases), argv[1]);
}
