// From an object to its vendor's table. Include clmux.h, not this.

typedef struct {
	// Where calls go: the driver's function, or what stands in for it.
	const clmux_fn *table;
	// The driver's vetted functions, and the same made callable in the API's convention.
	clmux_fn own[CLMUX_SLOTS];
	clmux_fn direct[CLMUX_SLOTS];
	// Go's number for the vendor.
	uint32_t index;
	// See devices.c.
	uintptr_t starting_process, starting_thread;
	bool devices_started;
} clmux_vendor;

// What may stand in a table.
extern const clmux_fn clmux_unsupported[CLMUX_SLOTS];
extern const clmux_fn clmux_translated[CLMUX_SLOTS];
extern const clmux_fn clmux_screened[CLMUX_SLOTS];

// The fast path: the default platform's key and the next to be called often, with a copy of each one's table.
enum { CLMUX_FAST_KEYS = 4 };
typedef struct {
	// An entry point reads no object at or below this address. With layers on
	// it reads none at all: a layer's handles need not be pointers.
	uintptr_t floor;
	const void *keys[CLMUX_FAST_KEYS];
} clmux_fast_path;
extern clmux_fast_path clmux_fast;
extern clmux_fn clmux_fast_tables[CLMUX_FAST_KEYS][CLMUX_SLOTS];

// Runs once, before any key is bound.
void clmux_prepare_fast_path(void);
// Lets entry points take it, when there are no layers to pass.
void clmux_open_fast_path(void);

// The general path: a hash of every key. Go adds to it, one thread at a time.
typedef struct clmux_binding {
	const void *key;
	clmux_vendor *vendor;
	struct clmux_binding *next;
	// The calls that it has taken, up to CLMUX_HOT, when it asks for a fast key.
	uint32_t heat;
} clmux_binding;
// More calls than it takes to list a driver's devices.
enum { CLMUX_HOT = 256, CLMUX_BUCKET_BITS = 8 };
extern clmux_binding *clmux_buckets[1 << CLMUX_BUCKET_BITS];

void clmux_bind(clmux_binding *binding);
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
	if (CLMUX_LIKELY(binding && __atomic_load_n(&binding->heat, __ATOMIC_RELAXED) >= CLMUX_HOT)) return binding->vendor->table[slot];
	return clmux_resolve_slowly(object, slot);
}

// The vendor of an object that a call was sent on with, through that vendor's table.
clmux_vendor *clmux_vendor_of(const void *object);
