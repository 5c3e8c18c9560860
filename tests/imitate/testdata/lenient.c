// A behaviour of the fake driver: it accepts any size, and counts its memory objects. Every kernel is the one of steps.c.
// A read gives the local size of the last launch. It complains at exit of memory objects that were not released.
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define NUMBER(type, number) fake_answer(&(type){number}, sizeof(type), size, value, size_ret)
#define QUERY cl_uint name, size_t size, void *value, size_t *size_ret
#define ADD(variable, amount) __atomic_add_fetch(&(variable), amount, __ATOMIC_ACQ_REL)
#define PLATFORM fake_platforms[0]

typedef struct {
	fake_object self;
	int references;
	size_t size;
	cl_mem_object_type type;
} object;

static int live;

static void *make(size_t size, cl_mem_object_type type, cl_int *status)
{
	object *o = malloc(sizeof *o);
	*o = (object){PLATFORM->public.objects[0], 1, size, type};
	ADD(live, 1);
	if (status) *status = CL_SUCCESS;
	return o;
}

static cl_int retain(object *o) { return ADD(o->references, 1), CL_SUCCESS; }

static cl_int release(object *o)
{
	if (!ADD(o->references, -1)) ADD(live, -1), free(o);
	return CL_SUCCESS;
}

__attribute__((destructor)) static void complain_of_leaks(void)
{
	if (live) fprintf(stderr, "lenient: %d objects are left\n", live);
}

static void *buffer(void *context, cl_mem_flags flags, size_t size, void *host, cl_int *status) { return make(size, CL_MEM_OBJECT_BUFFER, status); }

static void *sub_buffer(void *parent, cl_mem_flags flags, cl_uint type, const cl_buffer_region *region, cl_int *status)
{
	return make(region->size, CL_MEM_OBJECT_BUFFER, status);
}

static void *image(void *context, cl_mem_flags flags, void *format, const cl_image_desc *d, void *host, cl_int *status)
{
	return make(4 * d->image_width * (d->image_height ?: 1) * (d->image_depth ?: 1) * (d->image_array_size ?: 1), d->image_type, status);
}

static void *svm_alloc(void *context, cl_mem_flags flags, size_t size, cl_uint alignment) { return make(size, 0, NULL); }
static void svm_free(void *context, void *pointer) { release(pointer); }
static cl_int memory_info(object *o, QUERY) { return name == CL_MEM_SIZE ? NUMBER(size_t, o->size) : NUMBER(cl_uint, o->type); }
static cl_int image_info(object *o, QUERY) { return NUMBER(size_t, name == CL_IMAGE_ELEMENT_SIZE ? 4 : o->size); } // It has one row.
static cl_int its_device(void *o, QUERY) { return NUMBER(void *, &PLATFORM->devices[0]); }
static void *kernel(void *program, const char *name, cl_int *status) { return make(0, 0, status); }
static void *clone_kernel(void *source, cl_int *status) { return make(0, 0, status); }

static cl_int all_kernels(void *program, cl_uint capacity, void **kernels, cl_uint *count)
{
	if (count) *count = 1;
	if (kernels) *kernels = make(0, 0, NULL);
	return CL_SUCCESS;
}

static cl_int formats(void *context, cl_mem_flags flags, cl_uint type, cl_uint capacity, cl_image_format *list, cl_uint *count)
{
	const cl_image_format all[] = {{CL_DEPTH, CL_FLOAT}, {CL_RGBA, CL_FLOAT}};
	if (count) *count = 2;
	if (list) memcpy(list, all, sizeof all);
	return CL_SUCCESS;
}

static cl_int kernel_info(void *k, QUERY) { return name == CL_KERNEL_NUM_ARGS ? NUMBER(cl_uint, 4) : fake_answer("blur", 5, size, value, size_ret); }

static cl_int argument_info(void *k, cl_uint index, QUERY)
{
	return NUMBER(cl_uint, index == 0 ? CL_KERNEL_ARG_ADDRESS_GLOBAL : index == 3 ? CL_KERNEL_ARG_ADDRESS_LOCAL : CL_KERNEL_ARG_ADDRESS_CONSTANT);
}

static cl_int group_info(void *k, void *device, QUERY)
{
	const size_t required[3] = {getenv("LENIENT_REQUIRES") ? 8 : 0, 1, 1};
	if (name == CL_KERNEL_COMPILE_WORK_GROUP_SIZE) return fake_answer(required, sizeof required, size, value, size_ret);
	return name == CL_KERNEL_LOCAL_MEM_SIZE ? NUMBER(cl_ulong, 400) : NUMBER(size_t, name == CL_KERNEL_WORK_GROUP_SIZE ? 1024 : 64);
}

// A sub-group has 16 work-items.
static cl_int sub_group_info(void *k, void *device, cl_uint name, size_t input_size, const size_t *input, size_t size, void *value, size_t *size_ret)
{
	return NUMBER(size_t, name == CL_KERNEL_MAX_NUM_SUB_GROUPS ? 64 : name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT ? *input * 16 : (*input + 15) / 16);
}

static cl_int suggest(void *queue, void *k, cl_uint dimensions, void *offset, const size_t *global, size_t *local) { return *local = *global, CL_SUCCESS; }

// What the last launch would have written.
static cl_uint group[3];

static cl_int launch(void *queue, void *k, cl_uint dimensions, void *offset, const size_t *global, const size_t *local, cl_uint count, void *list, void *event)
{
	for (cl_uint i = 0; i < 3; i++) group[i] = i >= dimensions ? 1 : (local ?: global)[i];
	return CL_SUCCESS;
}

static cl_int read_buffer(void *queue, void *o, cl_bool blocks, size_t offset, size_t size, void *to, cl_uint count, void *list, void *event)
{
	return memcpy(to, group, sizeof group), CL_SUCCESS;
}

void fake_override(platform_state *state)
{
	fake_fn *slots = state->slots;
	slots[CLMUX_clCreateBuffer] = (fake_fn)buffer, slots[CLMUX_clCreateSubBuffer] = (fake_fn)sub_buffer, slots[CLMUX_clCreateImage] = (fake_fn)image;
	slots[CLMUX_clSVMAlloc] = (fake_fn)svm_alloc, slots[CLMUX_clSVMFree] = (fake_fn)svm_free, slots[CLMUX_clGetMemObjectInfo] = (fake_fn)memory_info;
	slots[CLMUX_clGetCommandQueueInfo] = slots[CLMUX_clGetProgramInfo] = (fake_fn)its_device;
	slots[CLMUX_clCreateKernel] = (fake_fn)kernel, slots[CLMUX_clCloneKernel] = (fake_fn)clone_kernel, slots[CLMUX_clCreateKernelsInProgram] = (fake_fn)all_kernels;
	slots[CLMUX_clGetKernelInfo] = (fake_fn)kernel_info, slots[CLMUX_clGetKernelArgInfo] = (fake_fn)argument_info;
	slots[CLMUX_clGetKernelWorkGroupInfo] = (fake_fn)group_info, slots[CLMUX_clGetSupportedImageFormats] = (fake_fn)formats;
	slots[CLMUX_clGetKernelSubGroupInfo] = (fake_fn)sub_group_info, slots[CLMUX_clGetImageInfo] = (fake_fn)image_info;
	slots[CLMUX_clGetKernelSuggestedLocalWorkSize] = (fake_fn)suggest;
	slots[CLMUX_clEnqueueNDRangeKernel] = (fake_fn)launch, slots[CLMUX_clEnqueueReadBuffer] = (fake_fn)read_buffer;
	slots[CLMUX_clRetainMemObject] = slots[CLMUX_clRetainKernel] = (fake_fn)retain;
	slots[CLMUX_clReleaseMemObject] = slots[CLMUX_clReleaseKernel] = (fake_fn)release;
}
