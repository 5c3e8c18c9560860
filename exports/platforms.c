#include "clmux.h"

enum { CONTEXT_PLATFORM = 0x1084 };

static const clmux_platform_list none = {.loader_version = ""};
static const clmux_platform_list *published = &none;

const clmux_platform_list *clmux_platforms(void)
{
	return CLMUX_ACQUIRE(published);
}

void clmux_publish_platforms(const clmux_platform_list *list)
{
	CLMUX_RELEASE(published, list);
}

const clmux_platform *clmux_find_platform(cl_platform_id id)
{
	const clmux_platform_list *list = clmux_platforms();
	for (cl_uint i = 0; i < list->count; i++) {
		if (list->items[i].id == id) return &list->items[i];
	}
	return NULL;
}

cl_platform_id clmux_default_platform(void)
{
	return clmux_platforms()->fallback;
}

static const cl_context_properties *platform_property(const cl_context_properties *properties)
{
	for (; properties && properties[0]; properties += 2) {
		if (properties[0] == CONTEXT_PLATFORM) return &properties[1];
	}
	return NULL;
}

// Besides those listed, a driver may hand out other handles for its platforms.
static bool is_platform(cl_platform_id id)
{
	return clmux_find_platform(id) || (clmuxReadable((uintptr_t)id) && clmux_find(clmux_key(id)));
}

cl_platform_id clmux_context_platform(const cl_context_properties *properties)
{
	const cl_context_properties *value = platform_property(properties);
	if (!value) return clmux_default_platform();
	return is_platform((cl_platform_id)*value) ? (cl_platform_id)*value : NULL;
}

bool clmux_names_unknown_platform(const cl_context_properties *properties)
{
	const cl_context_properties *value = platform_property(properties);
	return value && *value && !is_platform((cl_platform_id)*value);
}

cl_int CL_API_CALL clmux_route_clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
	if (platforms ? num_entries == 0 : !num_platforms) return CL_INVALID_VALUE;
	const clmux_platform_list *list = clmux_platforms();
	// The Khronos loader clears the spare entries, and ocl-icd forgives a program
	// that does not have them. One that is given a count has no need of NULLs.
	if (num_platforms && list->count && num_entries > list->count) num_entries = list->count;
	for (cl_uint i = 0; platforms && i < num_entries; i++) platforms[i] = i < list->count ? list->items[i].id : NULL;
	if (num_platforms) *num_platforms = list->count;
	return list->count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

// It is a hint, and names no platform to pass it to.
cl_int CL_API_CALL clmux_route_clUnloadCompiler(void)
{
	return CL_SUCCESS;
}
