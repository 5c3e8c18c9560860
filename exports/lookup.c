// Extension look-up.
#include <string.h>

#include "clmux.h"
#if defined(_WIN32) && defined(__i386__)
#include "convention_windows_386.h"
#endif

static cl_int CL_API_CALL get_loader_info(cl_uint param_name, size_t size, void *value, size_t *size_ret)
{
	// CL_ICDL_OCL_VERSION, _VERSION, _NAME and _VENDOR, which are numbered from 1.
	const char *const answers[] = {"OpenCL 3.1", clmux_platforms()->loader_version, "clmux", "The clmux project"};
	if (param_name < 1 || param_name > sizeof answers / sizeof *answers) return CL_INVALID_VALUE;
	const size_t needed = strlen(answers[param_name - 1]) + 1;
	if (value && size < needed) return CL_INVALID_VALUE;
	if (value) memcpy(value, answers[param_name - 1], needed);
	if (size_ret) *size_ret = needed;
	return CL_SUCCESS;
}

// Extensions with a slot in the table go through the loader, for any platform.
static void *loader_function(const char *name)
{
	for (const clmux_named_function *entry = clmux_extension_entries; entry->name; entry++) {
		if (strcmp(name, entry->name) == 0) return (void *)entry->function;
	}
	return strcmp(name, "clGetICDLoaderInfoOCLICD") == 0 ? (void *)get_loader_info : NULL;
}

// With this one, a program could take a platform's dispatch data from us.
static bool is_for_loaders_only(const char *name)
{
	return strcmp(name, "clIcdSetPlatformDispatchDataKHR") == 0;
}

static void *ask_driver(const clmux_platform *platform, const char *name)
{
#if defined(_WIN32) && defined(__i386__)
	// Not a cast to __cdecl: GCC merges two calls that differ only in their convention.
	if (platform->lookup_is_cdecl) return (void *)clmux_call_either(platform->lookup, sizeof name, name);
#endif
	return ((clmux_clGetExtensionFunctionAddress_fn)platform->lookup)(name);
}

static bool has_suffix(const char *name, const char *suffix)
{
	const size_t name_length = strlen(name), suffix_length = strlen(suffix);
	return suffix_length > 0 && suffix_length <= name_length && strcmp(name + name_length - suffix_length, suffix) == 0;
}

void *CL_API_CALL clmux_route_clGetExtensionFunctionAddress(const char *name)
{
	if (!name || is_for_loaders_only(name)) return NULL;
	void *function = loader_function(name);
	const clmux_platform_list *list = clmux_platforms();
	// One vendor's platforms share a suffix, but not all its extensions.
	for (cl_uint i = 0; !function && i < list->count; i++) {
		if (has_suffix(name, list->items[i].suffix)) function = ask_driver(&list->items[i], name);
	}
	// ocl-icd takes an empty suffix to fit every name.
	for (cl_uint i = 0; !function && i < list->count; i++) {
		if (!*list->items[i].suffix) function = ask_driver(&list->items[i], name);
	}
	return function;
}

void *CL_API_CALL clmux_route_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
	if (!name || is_for_loaders_only(name)) return NULL;
	void *function = loader_function(name);
	if (function) return function;
	if (!platform) platform = clmux_default_platform();
	const clmux_fn target = clmux_resolve(platform, CLMUX_clGetExtensionFunctionAddressForPlatform);
	return target ? ((clmux_clGetExtensionFunctionAddressForPlatform_fn)target)(platform, name) : NULL;
}
