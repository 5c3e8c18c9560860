// Stand-ins that refuse the requests for which a driver would end the process.
// icd/quirks.go says who needs them.
#include "clmux.h"

#define DIRECT(name, object) ((clmux_##name##_fn)clmux_vendor_of(object)->direct[CLMUX_##name])

struct _cl_image_desc {
	cl_uint type;
	size_t sizes_and_pitches[6];
	cl_uint mip_levels, samples;
};

static cl_command_queue CL_API_CALL host_queue(cl_context context, cl_device_id device, const cl_queue_properties *properties, cl_int *errcode_ret)
{
	enum { QUEUE_PROPERTIES = 0x1093, ON_DEVICE = 1 << 2 };
	for (const cl_queue_properties *pair = properties; pair && pair[0]; pair += 2) {
		if (pair[0] == QUEUE_PROPERTIES && pair[1] & ON_DEVICE) return clmux_result(NULL, CL_INVALID_QUEUE_PROPERTIES, errcode_ret);
	}
	return DIRECT(clCreateCommandQueueWithProperties, context)(context, device, properties, errcode_ret);
}

static bool has_levels_or_samples(const cl_image_desc *desc)
{
	return desc && (desc->mip_levels || desc->samples);
}

static cl_mem CL_API_CALL plain_image(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
	if (has_levels_or_samples(desc)) return clmux_result(NULL, CL_INVALID_IMAGE_DESCRIPTOR, errcode_ret);
	return DIRECT(clCreateImage, context)(context, flags, format, desc, host_ptr, errcode_ret);
}

static cl_mem CL_API_CALL plain_image_with_properties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
	if (has_levels_or_samples(desc)) return clmux_result(NULL, CL_INVALID_IMAGE_DESCRIPTOR, errcode_ret);
	return DIRECT(clCreateImageWithProperties, context)(context, properties, flags, format, desc, host_ptr, errcode_ret);
}

const clmux_fn clmux_screened[CLMUX_SLOTS] = {
	[CLMUX_clCreateCommandQueueWithProperties] = (clmux_fn)host_queue,
	[CLMUX_clCreateImage] = (clmux_fn)plain_image,
	[CLMUX_clCreateImageWithProperties] = (clmux_fn)plain_image_with_properties,
};
