// Stand-ins for the two functions that choose devices.
#include "clmux.h"

#define TYPE_ALL ((cl_device_type)0xFFFFFFFF)
#define KNOWN_TYPES ((cl_device_type)0x1F)

static cl_int CL_API_CALL filtered_ids(cl_platform_id id, cl_device_type type, cl_uint num_entries, cl_device_id *devices, cl_uint *num_devices)
{
	const clmux_platform *platform = clmux_find_platform(id);
	const bool all = (type & TYPE_ALL) == TYPE_ALL;
	if (!platform) return CL_INVALID_PLATFORM;
	if (!all && (!type || type & ~KNOWN_TYPES)) return CL_INVALID_DEVICE_TYPE;
	if (devices ? num_entries == 0 : !num_devices) return CL_INVALID_VALUE;
	cl_uint count = 0;
	for (cl_uint i = 0; i < platform->device_count; i++) {
		if (!(platform->devices[i].types & (all ? CLMUX_TYPE_IN_ALL : type))) continue;
		if (devices && count < num_entries) devices[count] = platform->devices[i].id;
		count++;
	}
	if (num_devices) *num_devices = count;
	return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_context CL_API_CALL filtered_context(const cl_context_properties *properties, cl_device_type type, clmux_context_callback notify, void *user_data, cl_int *errcode_ret)
{
	const cl_platform_id platform = clmux_context_platform(properties);
	cl_uint count = 0;
	const cl_int status = filtered_ids(platform, type, 0, NULL, &count);
	if (status != CL_SUCCESS) return clmux_result(NULL, status, errcode_ret);
	cl_device_id devices[count]; // malloc would take a lock.
	filtered_ids(platform, type, count, devices, NULL);
	return ((clmux_clCreateContext_fn)clmux_routes[CLMUX_clCreateContext])(properties, count, devices, notify, user_data, errcode_ret);
}

const clmux_fn clmux_filtered[CLMUX_SLOTS] = {
	[CLMUX_clGetDeviceIDs] = (clmux_fn)filtered_ids,
	[CLMUX_clCreateContextFromType] = (clmux_fn)filtered_context,
};

// Lets one thread start the driver's devices while the others wait. They do not
// wait for ever: that thread may be suspended, have jumped out, or be a parent's.
static const clmux_vendor *with_devices_started(cl_platform_id platform)
{
	clmux_vendor *vendor = clmux_vendor_of(platform);
	if (clmux_flag_is_set(&vendor->devices_started)) return vendor;
	const uintptr_t self = clmux_os_thread();
	uintptr_t starter = 0;
	if (__atomic_compare_exchange_n(&vendor->starting_thread, &starter, self, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) || starter == self) {
		cl_uint count;
		((clmux_clGetDeviceIDs_fn)vendor->direct[CLMUX_clGetDeviceIDs])(platform, TYPE_ALL, 0, NULL, &count);
	} else {
		clmux_wait_while_busy(starter, &vendor->devices_started);
	}
	clmux_set_flag(&vendor->devices_started);
	return vendor;
}

static cl_int CL_API_CALL serialised_ids(cl_platform_id platform, cl_device_type type, cl_uint num_entries, cl_device_id *devices, cl_uint *num_devices)
{
	const clmux_fn target = with_devices_started(platform)->direct[CLMUX_clGetDeviceIDs];
	return ((clmux_clGetDeviceIDs_fn)target)(platform, type, num_entries, devices, num_devices);
}

static cl_context CL_API_CALL serialised_context(const cl_context_properties *properties, cl_device_type type, clmux_context_callback notify, void *user_data, cl_int *errcode_ret)
{
	const clmux_fn target = with_devices_started(clmux_context_platform(properties))->direct[CLMUX_clCreateContextFromType];
	return ((clmux_clCreateContextFromType_fn)target)(properties, type, notify, user_data, errcode_ret);
}

const clmux_fn clmux_serialised[CLMUX_SLOTS] = {
	[CLMUX_clGetDeviceIDs] = (clmux_fn)serialised_ids,
	[CLMUX_clCreateContextFromType] = (clmux_fn)serialised_context,
};
