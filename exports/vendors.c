#include <string.h>

#include "clmux.h"

// No object has this for its first word, while a zeroed one has NULL.
#define NO_KEY ((const void *)UINTPTR_MAX)

__attribute__((aligned(64))) clmux_fast_path clmux_fast = {UINTPTR_MAX, {NO_KEY, NO_KEY, NO_KEY, NO_KEY}};
clmux_fn clmux_fast_tables[CLMUX_FAST_KEYS][CLMUX_SLOTS];
clmux_binding *clmux_buckets[1 << CLMUX_BUCKET_BITS];

void clmux_bind(clmux_binding *binding)
{
	binding->next = *clmux_bucket(binding->key);
	CLMUX_RELEASE(*clmux_bucket(binding->key), binding);
}

// Entry points read without barriers. A thread that sees a key before its
// table finds the general path there.
void clmux_prepare_fast_path(void)
{
	for (int i = 0; i < CLMUX_FAST_KEYS; i++) memcpy(clmux_fast_tables[i], clmux_routes, sizeof clmux_routes);
}

void clmux_open_fast_path(void)
{
	CLMUX_RELEASE(clmux_fast.floor, CLMUX_HIGHEST_NULL);
}

static void take_fast_key(const clmux_binding *binding)
{
	static unsigned taken;
	const unsigned position = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED);
	if (position >= CLMUX_FAST_KEYS) return;
	const clmux_vendor *vendor = binding->vendor;
	for (int slot = 0; slot < CLMUX_SLOTS; slot++) {
		// Only the queries that need no answer come this way, so they skip that stand-in.
		const bool is_query = vendor->direct[slot] && vendor->table[slot] == clmux_translated[slot];
		CLMUX_RELEASE(clmux_fast_tables[position][slot], is_query ? vendor->direct[slot] : vendor->table[slot]);
	}
	CLMUX_RELEASE(clmux_fast.keys[position], binding->key);
}

// A branch that was once taken stays in the predictor, and costs two cycles a
// call from then on. So the likeliest driver does not wait to be hot.
void clmux_favour(const void *key)
{
	clmux_binding *binding = clmux_find(key);
	if (binding && __atomic_exchange_n(&binding->heat, CLMUX_HOT, __ATOMIC_RELAXED) < CLMUX_HOT) take_fast_key(binding);
}

// Platforms of cl_khr_icd 2.0 that differ in their functions are bound by their dispatch data.
clmux_vendor *clmux_vendor_of(const void *object)
{
	const clmux_binding *binding = clmux_find(clmux_key(object));
	return (binding ? binding : clmux_find(((const clmux_object *)object)->dispatch_data))->vendor;
}

clmux_fn clmux_resolve_slowly(const clmux_object *object, int slot)
{
	clmux_binding *binding = clmux_find(object->dispatch);
	if (binding) {
		if (__atomic_add_fetch(&binding->heat, 1, __ATOMIC_RELAXED) == CLMUX_HOT) take_fast_key(binding);
		return binding->vendor->table[slot];
	}
	if ((uintptr_t)object->dispatch <= CLMUX_HIGHEST_NULL) return 0;
	if (object->dispatch[0] == CLMUX_MANAGED_TAG) {
		// The data may be another loader's. It starts with a table all the same.
		if (!object->dispatch_data) return 0;
		return object->dispatch_data[slot] ? object->dispatch_data[slot] : clmux_unsupported[slot];
	}
	clmux_call call;
	call.args[0] = (uintptr_t)object->dispatch;
	if (CLMUX_ACQUIRE(clmux_loaded) && clmux_os_enter_go(CLMUX_TASK_VET, &call)) {
		binding = clmux_find(object->dispatch);
		if (binding) return binding->vendor->table[slot];
	}
	// Without Go, as in a forked child, this one slot is checked at each call.
	return clmux_os_is_foreign_code(&object->dispatch[slot]) ? object->dispatch[slot] : clmux_unsupported[slot];
}
