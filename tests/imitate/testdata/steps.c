// Carries out its arguments, each NAME or NAME=N,N..., on the first device. It prints "STEP: RESULT" for each. The result
// is an error code or, after a success, what the step has found out. Memory objects are numbered as they are made.
#include <pthread.h>

#include "scenario.h"
#ifdef _WIN32
#define resident_kib() 0L
#else
#include "resident.h"
#endif

// Older headers lack this function of OpenCL 3.1.
extern CL_API_ENTRY cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *);

static const char *source = "__kernel void blur(__global uint *out, __constant uint *a, __constant uint *b, __local uint *room) {\n"
                            "  __local volatile uint own[100];\n"
                            "  own[get_global_id(0) % 100] = room[0] = a[0] + b[0];\n"
                            "  if (get_global_id(0) + get_global_id(1) + get_global_id(2)) return;\n"
                            "  for (int i = 0; i < 3; i++) out[i] = get_local_size(i);\n"
                            "  out[3] = own[a[1] % 100];\n"
                            "}\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_mem out, objects[32];
static int made, references[32];
static void *shared;
static char found[4096];
static size_t n[8];
static const char *step;

static bool is(const char *name) { return strcspn(step, "=") == strlen(name) && !strncmp(step, name, strlen(name)); }

static void keep(cl_mem object)
{
	if (object) references[made] = 1, objects[made++] = object;
}

static void use_kernel(cl_kernel next)
{
	CHECK(next);
	if (kernel) CHECK_OK(clReleaseKernel(kernel));
	kernel = next;
}

static void set_arguments(void)
{
	for (cl_uint i = 0; i < 3; i++) CHECK_OK(clSetKernelArg(kernel, i, sizeof out, &out));
	CHECK_OK(clSetKernelArg(kernel, 3, 4, NULL));
}

static void make_kernel(void)
{
	cl_uint zeros[4] = {0};
	CHECK(queue = clCreateCommandQueue(context, device, 0, NULL));
	CHECK(out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL));
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	CHECK_OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
	use_kernel(clCreateKernel(program, "blur", NULL));
	set_arguments();
}

// n holds the dimensions, the global size and the local size, which is 0 for none.
static cl_int launch(void)
{
	cl_uint group[3];
	const cl_int status = clEnqueueNDRangeKernel(queue, kernel, n[0], NULL, n + 1, n[1 + n[0]] ? n + 1 + n[0] : NULL, 0, NULL, NULL); // @launch
	if (status) return status;
	CHECK_OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof group, group, 0, NULL, NULL));
	sprintf(found, "%ux%ux%u", group[0], group[1], group[2]);
	return CL_SUCCESS;
}

static cl_int list_versions(cl_uint query)
{
	cl_name_version list[64];
	size_t size = 0;
	const cl_int status = clGetDeviceInfo(device, query, sizeof list, list, &size);
	for (size_t i = 0; i < size / sizeof *list; i++)
		sprintf(strchr(found, 0), "%s@%d.%d;", list[i].name, CL_VERSION_MAJOR(list[i].version), CL_VERSION_MINOR(list[i].version));
	return status;
}

// n holds the properties. It finds the compute units of each sub-device.
static cl_int partition(void)
{
	cl_device_id parts[16];
	cl_uint count = 0, units;
	const cl_device_partition_property *properties = (void *)n;
	cl_int status = clCreateSubDevices(device, properties, 0, NULL, &count);
	if (!status) status = clCreateSubDevices(device, properties, count, parts, NULL);
	for (cl_uint i = 0; !status && i < count; i++) {
		CHECK_OK(clGetDeviceInfo(parts[i], CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
		sprintf(strchr(found, 0), "%u;", units);
		CHECK_OK(clReleaseDevice(parts[i]));
	}
	return status;
}

static cl_int ask(void)
{
	cl_ulong number = 0;
	size_t sizes[3] = {0};
	cl_int status = CL_SUCCESS;
	if (is("text")) return clGetDeviceInfo(device, n[0], sizeof found, found, NULL);
	if (is("platform")) return clGetPlatformInfo(platform, n[0], sizeof found, found, NULL);
	if (is("versions")) return list_versions(n[0]);
	if (is("cramped")) return clGetDeviceInfo(device, n[0], 1, found, NULL);
	if (is("lookup")) return strcpy(found, clGetExtensionFunctionAddressForPlatform(platform, step + strlen("lookup=")) ? "found" : "NULL"), CL_SUCCESS;
	if (is("items")) {
		status = clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
		return sprintf(found, "%zux%zux%zu", sizes[0], sizes[1], sizes[2]), status;
	}
	if (is("number")) status = clGetDeviceInfo(device, n[0], sizeof number, &number, NULL);
	else if (is("of-context")) status = clGetContextInfo(context, n[0], sizeof number, &number, NULL);
	else if (is("of-queue")) status = clGetCommandQueueInfo(queue, n[0], sizeof number, &number, NULL);
	else if (is("of-pipe")) status = clGetPipeInfo(out, n[0], sizeof number, &number, NULL);
	else if (is("of-kernel")) status = clGetKernelWorkGroupInfo(kernel, device, n[0], sizeof number, &number, NULL);
	else if (is("sub-groups")) status = clGetKernelSubGroupInfo(kernel, device, n[0], sizeof *n, n + 1, sizeof *n, &number, NULL);
	else if (is("suggested")) status = clGetKernelSuggestedLocalWorkSize(queue, kernel, 1, NULL, n, (size_t *)&number);
	else if (is("devices")) status = clGetDeviceIDs(platform, n[0], 0, NULL, (cl_uint *)&number);
	else if (is("formats")) status = clGetSupportedImageFormats(context, n[0] ?: CL_MEM_READ_ONLY, n[1] ?: CL_MEM_OBJECT_IMAGE2D, 0, NULL, (cl_uint *)&number);
	else if (is("first-format")) status = clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, 1, (void *)&number, NULL), number = (cl_uint)number;
	else CHECK(!"a known step");
	sprintf(found, "%llu", (unsigned long long)number);
	return status;
}

// Takes and gives back one buffer of n[0] bytes, a kernel, and a refusal of each, n[1] times.
static void *churn(void *unused)
{
	for (size_t i = 0, size = 1 << 20; i < n[1]; i++) {
		cl_int status;
		const cl_mem buffer = clCreateBuffer(context, 0, n[0], NULL, &status);
		CHECK_OK(status);
		const cl_kernel own = clCreateKernel(program, "blur", NULL);
		CHECK_OK(clSetKernelArg(own, 1, sizeof buffer, &buffer));
		CHECK_EQUAL(clEnqueueNDRangeKernel(queue, own, 1, NULL, &size, &size, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
		CHECK_EQUAL(clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &(size_t){0}), CL_SUCCESS);
		CHECK(!clCreateBuffer(context, 0, size, NULL, NULL));
		CHECK_OK(clReleaseKernel(own));
		CHECK_OK(clReleaseMemObject(buffer));
	}
	return unused;
}

static void churn_in_threads(void)
{
	pthread_t threads[4];
	for (int i = 0; i < 4; i++) CHECK_OK(pthread_create(&threads[i], NULL, churn, NULL));
	for (int i = 0; i < 4; i++) CHECK_OK(pthread_join(threads[i], NULL));
}

static cl_int act(void)
{
	const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
	const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
	cl_int status = CL_SUCCESS;
	if (is("buffer")) keep(clCreateBuffer(context, n[1], n[0], NULL, &status));
	else if (is("sub")) keep(clCreateSubBuffer(objects[n[0]], 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){n[1], n[2]}, &status));
	else if (is("image")) {
		const cl_image_desc image = {.image_type = n[0], .image_width = n[1], .image_height = n[2], .image_depth = n[3], .image_array_size = n[4], .buffer = n[5] ? objects[0] : NULL};
		keep(clCreateImage(context, 0, &format, &image, NULL, &status));
	} else if (is("image2d")) keep(clCreateImage2D(context, 0, &format, n[0], n[1], 0, NULL, &status));
	else if (is("depth")) keep(clCreateImage(context, 0, &(cl_image_format){CL_DEPTH, CL_FLOAT}, &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D}, NULL, &status));
	else if (is("retain")) references[n[0]]++, status = clRetainMemObject(objects[n[0]]);
	else if (is("release")) references[n[0]]--, status = clReleaseMemObject(objects[n[0]]);
	else if (is("svm")) strcpy(found, (shared = clSVMAlloc(context, CL_MEM_READ_WRITE | n[1], n[0], 0)) ? "made" : "NULL");
	else if (is("free")) clSVMFree(context, shared);
	else if (is("queue")) {
		const cl_command_queue other = clCreateCommandQueue(context, device, n[0], &status);
		if (other) clReleaseCommandQueue(other);
	} else if (is("context")) {
		const cl_context other = clCreateContextFromType(properties, n[0], NULL, NULL, &status);
		if (other) clReleaseContext(other);
	} else if (is("kernel")) make_kernel();
	else if (is("clone")) use_kernel(clCloneKernel(kernel, NULL));
	else if (is("all-kernels")) {
		cl_kernel all[2] = {0};
		CHECK_OK(clCreateKernelsInProgram(program, 2, all, NULL));
		use_kernel(all[0]), set_arguments();
	} else if (is("constant")) status = clSetKernelArg(kernel, 2, sizeof(cl_mem), &objects[n[0]]);
	else if (is("local")) status = clSetKernelArg(kernel, 3, n[0], NULL);
	else if (is("svm-constant")) status = clSetKernelArgSVMPointer(kernel, 2, shared);
	else if (is("partition")) status = partition();
	else if (is("exec-info")) status = clSetKernelExecInfo(kernel, n[0], sizeof(cl_bool), &(cl_bool){n[1]});
	else if (is("launch")) status = launch();
	else if (is("task")) status = clEnqueueTask(queue, kernel, 0, NULL, NULL);
	else if (is("threads")) churn_in_threads();
	else if (is("growth")) {
		churn(NULL);
		const long before = resident_kib();
		churn(NULL);
		sprintf(found, "%ld", resident_kib() - before);
	} else return ask();
	return status;
}

int main(int argc, char **argv)
{
	check_loader_is_clmux();
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	device = first_device();
	CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
	for (int i = 1; i < argc; i++) {
		step = argv[i];
		memset(n, 0, sizeof n), memset(found, 0, sizeof found);
		char *at = strchr(argv[i], '=');
		for (int j = 0; at && (*at == '=' || *at == ','); j++) n[j] = strtoull(at + 1, &at, 0);
		const cl_int status = act();
		if (status) sprintf(found, "%d", status);
		printf("%s: %s\n", step, found);
	}
	if (queue) clFinish(queue), clReleaseKernel(kernel), clReleaseProgram(program), clReleaseMemObject(out), clReleaseCommandQueue(queue);
	while (made--)
		while (references[made]--) clReleaseMemObject(objects[made]);
	return clReleaseContext(context);
}
