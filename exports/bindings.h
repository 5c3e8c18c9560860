// From an object to its vendor's table. Include clmux.h, not this.

// How every OpenCL object begins. Only cl_khr_icd 2.0 has the second word.
typedef struct {
	const clmux_fn *dispatch, *dispatch_data;
} clmux_object;

// Nothing lies in the first page, so such a handle is as invalid as NULL.
#define CLMUX_HIGHEST_NULL ((uintptr_t)4095)

// Sends the objects that begin with key to a vendor. Go makes it, and never frees it.
typedef struct clmux_binding {
	const void *key;
	struct clmux_binding *next; // in its bucket
	// These are a *dispatch.Vendor, and its Translator, Dispatch, Direct and Functions.
	void *vendor, *translator;
	const clmux_fn *table, *direct, *own;
	bool is_provisional, is_further, may_be_freed;
	// The calls that it has taken by the hash, up to CLMUX_CALLS_TO_CACHE, and how often it has got that far.
	uint32_t calls, promotions;
	// What the dispatch cache calls. It is filled at the first promotion.
	clmux_fn cached[CLMUX_SLOTS];
} clmux_binding;

// Every binding is in a hash. CLMUX_CALLS_TO_CACHE is more than it takes to list a driver's devices.
enum { CLMUX_BUCKET_BITS = 8, CLMUX_CACHE_ENTRIES = 4, CLMUX_CALLS_TO_CACHE = 256 };
extern clmux_binding *clmux_buckets[1 << CLMUX_BUCKET_BITS];

// The dispatch cache: the bindings that entry points test first, in turn.
typedef struct {
	// An entry point reads no object at or below this address. With layers on
	// it reads none at all: a layer's handles need not be pointers.
	uintptr_t address_floor;
	clmux_binding *entries[CLMUX_CACHE_ENTRIES];
	// The same for the routes. They read none while one binding takes every call, or while handles are checked.
	uintptr_t route_floor;
	clmux_binding *only;
} clmux_dispatch_cache;
extern clmux_dispatch_cache clmux_cache;
extern bool clmux_checks_handles;

static inline const clmux_binding *clmux_cache_entry(int position)
{
	// Only reads through this pointer follow, which every processor orders after it.
	return __atomic_load_n(&clmux_cache.entries[position], __ATOMIC_RELAXED);
}

static inline const void *clmux_key(const void *object)
{
	return ((const clmux_object *)object)->dispatch;
}

static inline clmux_binding **clmux_bucket(const void *key)
{
	return &clmux_buckets[(uint32_t)((uintptr_t)key >> 3) * 0x9E3779B1u >> (32 - CLMUX_BUCKET_BITS)];
}

static inline clmux_binding *clmux_find(const void *key)
{
	clmux_binding *binding = CLMUX_ACQUIRE(*clmux_bucket(key));
	while (binding && !CLMUX_LIKELY(binding->key == key)) binding = binding->next;
	return binding;
}

CLMUX_NOINLINE clmux_fn clmux_resolve_slowly(const clmux_object *object, int slot);
CLMUX_NOINLINE clmux_fn clmux_resolve_unread(const clmux_object *object, int slot);

// What takes a call that has just been refused, if the driver's table has changed since it was vetted; or 0.
CLMUX_COLD clmux_fn clmux_resolve_again(const void *object, int slot);

// These are in tables.go.
clmux_fn clmuxFollowTable(clmux_binding *binding, int slot, bool was_refused);
bool clmuxIsDriversHandle(uintptr_t handle, int slot);

// The function that takes a call on an object, or 0 if it is not an object.
static inline clmux_fn clmux_resolve(const void *object, int slot)
{
	if ((uintptr_t)object <= clmux_cache.route_floor) return clmux_resolve_unread(object, slot);
	const clmux_binding *binding = clmux_find(clmux_key(object));
	if (CLMUX_LIKELY(binding && __atomic_load_n(&binding->calls, __ATOMIC_RELAXED) >= CLMUX_CALLS_TO_CACHE)) return binding->table[slot];
	return clmux_resolve_slowly(object, slot);
}

CLMUX_NOINLINE const clmux_binding *clmux_find_for_stub(const clmux_object *object);

// The binding of an object whose call has reached a stub.
static inline const clmux_binding *clmux_binding_of(const void *object)
{
	if (clmux_cache.only) return clmux_cache.only;
	const clmux_binding *binding = clmux_cache_entry(0);
	return CLMUX_LIKELY(binding->key == clmux_key(object)) ? binding : clmux_find_for_stub(object);
}
