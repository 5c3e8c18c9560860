#include "clmux.h"

// No object has this key for its first word, while a zeroed one has NULL.
static clmux_binding nobody = {.key = (const void *)UINTPTR_MAX};

__attribute__((aligned(64))) clmux_fast_path clmux_fast = {UINTPTR_MAX, {&nobody, &nobody, &nobody, &nobody}};
clmux_binding *clmux_buckets[1 << CLMUX_BUCKET_BITS];
static bool drivers_are_bound;

void clmux_bind(clmux_binding *binding)
{
	clmux_binding **bucket = clmux_bucket(binding->key);
	binding->next = CLMUX_ACQUIRE(*bucket);
	while (!__atomic_compare_exchange_n(bucket, &binding->next, binding, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) continue;
}

void clmux_finish_binding(void)
{
	CLMUX_RELEASE(drivers_are_bound, true);
}

void clmux_open_fast_path(void)
{
	CLMUX_RELEASE(clmux_fast.floor, CLMUX_HIGHEST_NULL);
}

// The first position is the cheapest, so a busy driver takes it, and the one
// that had it starts counting again. A driver that keeps losing it is being
// called in turn with others, and takes one of the later positions for good.
static void promote(clmux_binding *binding)
{
	enum { TURNS_AT_FIRST = 3 };
	static unsigned later_taken;
	const clmux_vendor *vendor = binding->vendor;
	for (int slot = 0; slot < CLMUX_SLOTS; slot++) {
		// Only the queries that need no answer come this way, so they skip that stand-in.
		const bool is_query = vendor->direct[slot] && vendor->table[slot] == clmux_translated[slot];
		__atomic_store_n(&binding->fast[slot], is_query ? vendor->direct[slot] : vendor->table[slot], __ATOMIC_RELAXED);
	}
	if (__atomic_add_fetch(&binding->promotions, 1, __ATOMIC_RELAXED) <= TURNS_AT_FIRST) {
		clmux_binding *displaced = __atomic_exchange_n(&clmux_fast.bindings[0], binding, __ATOMIC_ACQ_REL);
		__atomic_store_n(&displaced->calls, 0, __ATOMIC_RELAXED);
		return;
	}
	const unsigned position = __atomic_add_fetch(&later_taken, 1, __ATOMIC_RELAXED);
	if (position < CLMUX_FAST_KEYS) CLMUX_RELEASE(clmux_fast.bindings[position], binding);
}

// A branch that was once taken stays in the predictor, and slows every later
// call a little. So the likeliest driver does not wait to be busy.
void clmux_favour(const void *key)
{
	clmux_binding *binding = clmux_find(key);
	if (binding && __atomic_exchange_n(&binding->calls, CLMUX_BUSY, __ATOMIC_RELAXED) < CLMUX_BUSY) promote(binding);
}

clmux_fn clmux_resolve_slowly(const clmux_object *object, int slot)
{
	clmux_binding *binding = clmux_find(object->dispatch);
	if (binding && !binding->is_provisional) {
		if (__atomic_add_fetch(&binding->calls, 1, __ATOMIC_RELAXED) == CLMUX_BUSY) promote(binding);
		return binding->vendor->table[slot];
	}
	if (binding && !CLMUX_ACQUIRE(drivers_are_bound)) return binding->vendor->table[slot];
	if ((uintptr_t)object->dispatch <= CLMUX_HIGHEST_NULL) return 0;
	if (object->dispatch[0] == CLMUX_MANAGED_TAG) {
		// The data may be another loader's. It starts with a table all the same.
		if (!object->dispatch_data) return 0;
		return object->dispatch_data[slot] ? object->dispatch_data[slot] : clmux_unsupported[slot];
	}
	return clmuxVet((uintptr_t)object->dispatch) ? clmux_find(object->dispatch)->vendor->table[slot] : clmux_out_of_memory[slot];
}
