// The fake driver's calls. It answers queries and lists devices; any other call succeeds and does nothing.
#include "driver.h"

#define POINTER(call, index) ((void *)(uintptr_t)(call)->args[index])

enum { RECORDED_STATUS_BASE = -5000 };

// Package inprocess sets this. It sees each call first, and returns nonzero if it has handled the call.
FAKE_EXPORT uintptr_t (*fake_interceptor)(fake_call *call, void *interceptor_address);

void fake_enter(const char *stage, const uint64_t *args, int count)
{
	fake_log(stage, args, count);
	fake_act(stage);
}

const char *CL_API_CALL fake_identify(void) { return fake_platforms[0]->public.name; }

void *fake_context_platform(const cl_context_properties *properties)
{
	for (; properties && properties[0]; properties += 2)
		if (properties[0] == CL_CONTEXT_PLATFORM) return (void *)properties[1];
	return NULL;
}

static cl_int answer(const fake_call *call, const void *bytes, size_t length)
{
	return fake_answer(bytes, length, call->args[2], POINTER(call, 3), POINTER(call, 4));
}

static cl_int answer_from(const fake_call *call, const fake_info *info)
{
	while (info && info->name != call->args[1]) info = info->next;
	return info ? answer(call, info->bytes, info->size) : CL_INVALID_VALUE;
}

static cl_int get_device_info(const fake_call *call, platform_state *state)
{
	if (call->args[1] == CL_DEVICE_PLATFORM) return answer(call, &(void *){HANDLE_OF(state)}, sizeof(void *));
	for (cl_uint i = 0; i < state->device_count; i++)
		if (POINTER(call, 0) == HANDLE_OF(&state->devices[i])) return answer_from(call, state->devices[i].info);
	return CL_INVALID_DEVICE;
}

static cl_int get_context_info(const fake_call *call, const platform_state *state)
{
	if (call->args[1] == CL_CONTEXT_NUM_DEVICES) return answer(call, &state->context_device_count, sizeof(cl_uint));
	if (call->args[1] == CL_CONTEXT_DEVICES) return answer(call, state->context_devices, state->context_device_count * sizeof(cl_device_id));
	return CL_INVALID_VALUE;
}

static cl_int execute(fake_call *call, platform_state *state)
{
	switch (call->slot) {
	case CLMUX_clGetPlatformIDs:
		return fake_list_platforms(call->args[0], POINTER(call, 1), POINTER(call, 2));
	case CLMUX_clGetPlatformInfo:
		return answer_from(call, state->info);
	case CLMUX_clGetDeviceIDs:
		return fake_list_devices(state, call->args[1], call->args[2], POINTER(call, 3), POINTER(call, 4));
	case CLMUX_clGetDeviceInfo:
		return get_device_info(call, state);
	case CLMUX_clGetContextInfo:
		return get_context_info(call, state);
	case CLMUX_clCreateContextFromType:
		return fake_list_devices(state, call->args[1], MAX_DEVICES, state->context_devices, &state->context_device_count);
	case CLMUX_clCreateContext:
		if (call->args[1] > MAX_DEVICES) return CL_INVALID_VALUE;
		state->context_device_count = call->args[1];
		memcpy(state->context_devices, POINTER(call, 2), call->args[1] * sizeof(cl_device_id));
		return CL_SUCCESS;
	case CLMUX_clGetExtensionFunctionAddress:
		call->value = fake_look_up(NULL, POINTER(call, 0));
		return CL_SUCCESS;
	case CLMUX_clGetExtensionFunctionAddressForPlatform:
		call->value = fake_look_up(state, POINTER(call, 1));
		return CL_SUCCESS;
	default: // a query must not succeed without an answer
		return strncmp(fake_slot_names[call->slot], "clGet", 5) ? CL_SUCCESS : CL_INVALID_VALUE;
	}
}

// Another driver's object is attributed to the first platform, so that a call sent to the wrong driver is recorded.
static platform_state *platform_of(const fake_object *object)
{
	for (cl_uint i = 0; object && i < fake_platform_count; i++)
		if (object->platform == &fake_platforms[i]->public) return fake_platforms[i];
	return fake_platforms[0];
}

void fake_serve(fake_call *call, const void *subject)
{
	platform_state *state = platform_of(OBJECT_OF(subject));
	fake_enter(fake_slot_names[call->slot], call->args, call->count);
	call->value = state ? HANDLE_OF(&state->public.objects[0]) : NULL;
	fake_recorder *recorder = state ? state->public.recorder : NULL;
	if (recorder) {
		call->status = RECORDED_STATUS_BASE - call->slot;
		if (recorder->calls++ == 0) recorder->first = *call;
		return;
	}
	if (!fake_interceptor || !fake_interceptor(call, &fake_interceptor)) call->status = execute(call, state);
	if (call->status != CL_SUCCESS) call->value = NULL;
}

FAKE_EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name)
{
	return ((clmux_clGetExtensionFunctionAddress_fn)fake_functions[CLMUX_clGetExtensionFunctionAddress])(name);
}

#ifdef FAKE_EXPORT_FLUSH
FAKE_EXPORT cl_int CL_API_CALL clFlush(cl_command_queue queue)
{
	return ((clmux_clFlush_fn)fake_functions[CLMUX_clFlush])(queue);
}
#endif

#if !defined FAKE_LOOKUP_ONLY && !defined FAKE_API_ONLY
FAKE_EXPORT cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
	return fake_list_platforms(num_entries, platforms, num_platforms);
}
#endif

#ifndef FAKE_LOOKUP_ONLY
FAKE_EXPORT cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_ret)
{
	return ((clmux_clGetPlatformInfo_fn)fake_functions[CLMUX_clGetPlatformInfo])(platform, name, size, value, size_ret);
}
#endif
