// What every build of the fake driver shares: its platforms, their tables and objects, and the cl_khr_icd handshake.
#include "driver.h"

#if UINTPTR_MAX > UINT32_MAX
#define ICD2_TAG ((fake_fn)0x4F50454E434C3331)
#else
#define ICD2_TAG ((fake_fn)0x434C3331)
#endif

// Without cl_khr_icd 2.0 the library needs no table of names, whose pages the benchmarks would count.
#ifdef FAKE_ICD1_ONLY
#define BUILT_WITH_ICD2 false
#else
#define BUILT_WITH_ICD2 true
#endif

platform_state *fake_platforms[MAX_PLATFORMS];
cl_uint fake_platform_count;
const char *fake_withheld;

void fake_lay_out(platform_state *state, const fake_fn *(*place)(const fake_fn *slots, int count))
{
	fake_fn slots[CLMUX_SLOTS] = {0};
	if (!state->bare) memcpy(slots, state->slots, sizeof slots);
	if (state->tagged[0]) slots[CLMUX_clGetPlatformIDs] = ICD2_TAG;
	if (state->tagged[1]) slots[CLMUX_clUnloadCompiler] = ICD2_TAG;

	fake_object object = {.platform = &state->public};
	object.dispatch = state->same_table ? fake_platforms[0]->public.self.dispatch : place(slots, state->table_length);
	state->public.self = object;
	if (state->second_table) {
		for (int slot = 0; slot < CLMUX_SLOTS; slot++)
			if (state->second_slots[slot]) slots[slot] = state->second_slots[slot];
		object.dispatch = place(slots, state->table_length);
	}
	for (int i = 0; i < CLMUX_MAX_PARAMS; i++) state->public.objects[i] = object;
	for (int i = 0; i < MAX_DEVICES; i++) state->devices[i].self = object;
}

cl_int CL_API_CALL fake_list_platforms(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
	fake_enter("clIcdGetPlatformIDsKHR", NULL, 0);
	for (cl_uint i = 0; platforms && i < num_entries && i < fake_platform_count; i++) platforms[i] = HANDLE_OF(fake_platforms[i]);
	if (num_platforms) *num_platforms = fake_platform_count;
	return fake_platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int fake_list_devices(platform_state *state, cl_device_type type, cl_uint capacity, cl_device_id *devices, cl_uint *count_ret)
{
	cl_uint count = 0;
	for (cl_uint i = 0; i < state->device_count; i++) {
		if (!(type & state->devices[i].type) && !(i == 0 && (type & CL_DEVICE_TYPE_DEFAULT))) continue;
		if (devices && count < capacity) devices[count] = HANDLE_OF(&state->devices[i]);
		count++;
	}
	if (count_ret) *count_ret = count;
	return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static void *CL_API_CALL get_function_address(cl_platform_id platform, const char *name)
{
	fake_enter("clIcdGetFunctionAddressForPlatformKHR", NULL, 0);
	const platform_state *state = (platform_state *)platform;
	for (int slot = 0; slot < state->table_length; slot++)
		if (!strcmp(fake_slot_names[slot], name)) return (void *)state->slots[slot];
	return NULL;
}

static cl_int CL_API_CALL set_dispatch_data(cl_platform_id platform, void *data)
{
	fake_enter("clIcdSetPlatformDispatchDataKHR", NULL, 0);
	platform_state *state = (platform_state *)platform;
#ifdef FAKE_KEEPS_DISPATCH_DATA
	if (state->public.self.dispatch_data) return CL_INVALID_OPERATION;
#endif
	state->public.self.dispatch_data = data;
	for (int i = 0; i < CLMUX_MAX_PARAMS; i++) state->public.objects[i].dispatch_data = data;
	for (int i = 0; i < MAX_DEVICES; i++) state->devices[i].self.dispatch_data = data;
	return CL_SUCCESS;
}

void *fake_look_up(const platform_state *only, const char *name)
{
	if (!name || (fake_withheld && !strcmp(name, fake_withheld))) return NULL;
#ifdef FAKE_STANDALONE
	if (!strcmp(name, "fake_handles")) return (void *)&fake_numbering;
#else
	if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return (void *)fake_list_platforms;
#endif
	for (cl_uint i = 0; i < fake_platform_count; i++) {
		const platform_state *state = fake_platforms[i];
		if (only && state != only) continue;
		if (BUILT_WITH_ICD2 && (state->tagged[0] || state->tagged[1])) {
			if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return (void *)get_function_address;
			if (!strcmp(name, "clIcdSetPlatformDispatchDataKHR")) return (void *)set_dispatch_data;
		}
		for (const fake_extension *extension = state->extensions; extension; extension = extension->next)
			if (!strcmp(name, extension->name)) return (void *)extension->address;
	}
	return NULL;
}
