// The fake layer. It prints "layer NAME EVENT" to stdout, so that the order of
// several layers shows. harness.Layer documents each setting.
#include "layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241 };

static const char *name;
static cl_uint api_version = 100, table_length = CLMUX_SLOTS;
static cl_int init_status;
static bool quiet, skipped[CLMUX_SLOTS];
static const fake_fn *target;

static void note(const char *event)
{
	fake_log(event, NULL, 0);
	if (!quiet) {
		printf("layer %s %s\n", name, event);
		fflush(stdout);
	}
	fake_act(event);
}

fake_fn fake_layer_next(int slot)
{
	note(fake_slot_names[slot]);
	return target[slot];
}

static cl_int init(const char *event, cl_uint num_entries, const fake_fn *target_dispatch, cl_uint *num_entries_ret, const fake_fn **dispatch_ret)
{
	target = target_dispatch;
	note(event);
	if (num_entries < table_length) return CL_INVALID_VALUE;
	if (init_status != CL_SUCCESS) return init_status;
	fake_fn slots[CLMUX_SLOTS];
	for (int slot = 0; slot < CLMUX_SLOTS; slot++) slots[slot] = skipped[slot] ? NULL : fake_functions[slot];
	*num_entries_ret = table_length;
	*dispatch_ret = fake_guarded_table(slots, table_length);
	return CL_SUCCESS;
}

FAKE_EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_uint param_name, size_t size, void *value, size_t *size_ret)
{
	if (param_name == LAYER_API_VERSION) return fake_answer(&api_version, sizeof api_version, size, value, size_ret);
	if (param_name == LAYER_NAME) return fake_answer(name, strlen(name) + 1, size, value, size_ret);
	return CL_INVALID_VALUE;
}

#ifdef FAKE_INIT
FAKE_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const fake_fn *target_dispatch, cl_uint *num_entries_ret, const fake_fn **dispatch_ret)
{
	return init("clInitLayer", num_entries, target_dispatch, num_entries_ret, dispatch_ret);
}
#endif

#ifdef FAKE_INIT_WITH_PROPERTIES
FAKE_EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint num_entries, const fake_fn *target_dispatch, cl_uint *num_entries_ret, const fake_fn **dispatch_ret, const cl_ulong *properties)
{
	if (properties && properties[0]) return CL_INVALID_PROPERTY;
	return init("clInitLayerWithProperties", num_entries, target_dispatch, num_entries_ret, dispatch_ret);
}
#endif

#ifdef FAKE_DEINIT
FAKE_EXPORT cl_int CL_API_CALL clDeinitLayer(void)
{
	note("clDeinitLayer");
	return CL_SUCCESS;
}
#endif

static bool set(const char *key, char *value)
{
	if (!strcmp(key, "name")) name = value;
	else if (!strcmp(key, "api-version")) api_version = atoi(value);
	else if (!strcmp(key, "length") && atoi(value) <= CLMUX_SLOTS) table_length = atoi(value);
	else if (!strcmp(key, "init-status")) init_status = atoi(value);
	else if (!strcmp(key, "skip")) skipped[fake_slot_named(value)] = true;
	else if (!strcmp(key, "quiet")) quiet = true;
	else return false;
	return true;
}

__attribute__((constructor)) static void load(void) { fake_configure(set); }
