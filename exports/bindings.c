#include "clmux.h"

#define ICD2_TAG ((uintptr_t)0x4F50454E434C3331)

// No object has this key for its first word, while a zeroed one has NULL.
static clmux_binding empty = {.key = (const void *)UINTPTR_MAX};

__attribute__((aligned(64))) clmux_dispatch_cache clmux_cache = {UINTPTR_MAX, {&empty, &empty, &empty, &empty}, CLMUX_HIGHEST_NULL, NULL};
bool clmux_checks_handles;
clmux_binding *clmux_buckets[1 << CLMUX_BUCKET_BITS];
const clmux_fn *clmux_outermost = clmux_routes;

clmux_fn clmux_resolve_slowly(const clmux_object *object, int slot)
{
	clmux_binding *binding = clmux_find(object->dispatch);
	if (binding && !binding->is_provisional) {
		if (!binding->may_be_freed && __atomic_add_fetch(&binding->calls, 1, __ATOMIC_RELAXED) == CLMUX_CALLS_TO_CACHE) clmuxPromote(binding);
		clmux_fn function = binding->table[slot];
		// Only a slot that had a function is sure to be readable.
		if (!binding->is_further || (binding->own[slot] && function == object->dispatch[slot])) return function;
		function = clmuxFollowTable(binding, slot, false);
		return function ? function : clmux_out_of_memory[slot];
	}
	if ((uintptr_t)object->dispatch <= CLMUX_HIGHEST_NULL) return 0;
	if (object->dispatch[0] == ICD2_TAG) {
		// The data may be another loader's. It starts with a table all the same.
		if (!object->dispatch_data) return 0;
		return object->dispatch_data[slot] ? object->dispatch_data[slot] : clmux_unsupported[slot];
	}
	return clmuxBindTable((uintptr_t)object->dispatch) ? clmux_find(object->dispatch)->table[slot] : clmux_out_of_memory[slot];
}

clmux_fn clmux_resolve_unread(const clmux_object *object, int slot)
{
	if (!object) return 0;
	if (clmux_checks_handles && !clmuxIsDriversHandle((uintptr_t)object, slot)) return clmux_unsupported[slot];
	if (clmux_cache.only) return clmux_cache.only->table[slot];
	return (uintptr_t)object > CLMUX_HIGHEST_NULL ? clmux_resolve_slowly(object, slot) : 0;
}

// Platforms of cl_khr_icd 2.0 that differ in their functions are bound by their dispatch data.
const clmux_binding *clmux_find_for_stub(const clmux_object *object)
{
	const clmux_binding *binding = clmux_find(object->dispatch);
	return binding ? binding : clmux_find(object->dispatch_data);
}

clmux_fn clmux_resolve_again(const void *object, int slot)
{
	clmux_binding *binding = (uintptr_t)object > clmux_cache.route_floor ? clmux_find(clmux_key(object)) : NULL;
	return binding ? clmuxFollowTable(binding, slot, true) : 0;
}
