// From an object to its vendor's table. Include clmux.h, not this.

typedef struct {
	// Where calls go: the driver's function, or what stands in for it.
	const clmux_fn *table;
	// The driver's vetted functions, and the same made callable in the API's convention.
	clmux_fn own[CLMUX_SLOTS];
	clmux_fn direct[CLMUX_SLOTS];
	// Its *translate.Translator.
	void *translator;
	// See devices.c.
	uintptr_t starting_thread;
	bool devices_started;
} clmux_vendor;

// What may stand in a table.
extern const clmux_fn clmux_unsupported[CLMUX_SLOTS];
extern const clmux_fn clmux_out_of_memory[CLMUX_SLOTS];
extern const clmux_fn clmux_translated[CLMUX_SLOTS];
extern const clmux_fn clmux_screened[CLMUX_SLOTS];

// Sends the objects that begin with key to a vendor. It is never freed.
typedef struct clmux_binding {
	const void *key;
	clmux_vendor *vendor;
	struct clmux_binding *next; // in its bucket
	// It was made before the drivers were known, and is to be made again.
	bool is_provisional;
	// The calls that it has taken by the general path, up to CLMUX_BUSY, and how often it has got that far.
	uint32_t calls, promotions;
	// The vendor's table for the fast path, from its first promotion on.
	clmux_fn fast[CLMUX_SLOTS];
} clmux_binding;

// The fast path: entry points test these bindings in turn.
enum { CLMUX_FAST_KEYS = 4 };
typedef struct {
	// An entry point reads no object at or below this address. With layers on
	// it reads none at all: a layer's handles need not be pointers.
	uintptr_t floor;
	clmux_binding *bindings[CLMUX_FAST_KEYS];
} clmux_fast_path;
extern clmux_fast_path clmux_fast;

static inline const clmux_binding *clmux_fast_binding(int position)
{
	// Only reads through this pointer follow, which every processor orders after it.
	return __atomic_load_n(&clmux_fast.bindings[position], __ATOMIC_RELAXED);
}

// Lets entry points take it, when there are no layers to pass.
void clmux_open_fast_path(void);

// The general path: a hash of every key. CLMUX_BUSY is more calls than it takes to list a driver's devices.
enum { CLMUX_BUSY = 256, CLMUX_BUCKET_BITS = 8 };
extern clmux_binding *clmux_buckets[1 << CLMUX_BUCKET_BITS];

// Takes no lock. It hides any older binding of the key.
void clmux_bind(clmux_binding *binding);
// Says that the drivers are bound, and so provisional bindings are out of date.
void clmux_finish_binding(void);
// Gives a bound key its place on the fast path now.
void clmux_favour(const void *key);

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

CLMUX_APART clmux_fn clmux_resolve_slowly(const clmux_object *object, int slot);

// The function that takes a call on an object, or 0 if it is not an object.
static inline clmux_fn clmux_resolve(const void *object, int slot)
{
	if ((uintptr_t)object <= CLMUX_HIGHEST_NULL) return 0;
	const clmux_binding *binding = clmux_find(clmux_key(object));
	if (CLMUX_LIKELY(binding && __atomic_load_n(&binding->calls, __ATOMIC_RELAXED) >= CLMUX_BUSY)) return binding->vendor->table[slot];
	return clmux_resolve_slowly(object, slot);
}

// The vendor of an object that a call was sent on with, through that vendor's table.
// Platforms of cl_khr_icd 2.0 that differ in their functions are bound by their dispatch data.
static inline clmux_vendor *clmux_vendor_of(const void *object)
{
	const clmux_binding *binding = clmux_fast_binding(0);
	if (CLMUX_LIKELY(binding->key == clmux_key(object))) return binding->vendor;
	binding = clmux_find(clmux_key(object));
	return (binding ? binding : clmux_find(((const clmux_object *)object)->dispatch_data))->vendor;
}
