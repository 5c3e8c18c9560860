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

// The fast path: the first few keys, with a copy of each one's table.
enum { CLMUX_FAST_KEYS = 4 };
typedef struct {
	// No object at or below this address takes it. With layers on, none does,
	// and none is read: a layer's handles need not be pointers.
	uintptr_t floor;
	const void *keys[CLMUX_FAST_KEYS];
} clmux_fast_path;
extern clmux_fast_path clmux_fast;
extern clmux_fn clmux_fast_tables[CLMUX_FAST_KEYS][CLMUX_SLOTS];

static inline bool clmux_may_be_fast(const void *object)
{
	return (uintptr_t)object > clmux_fast.floor;
}

// The general path: a hash of every key. Go adds to it, one thread at a time.
typedef struct clmux_binding {
	const void *key;
	const clmux_fn *table;
	clmux_vendor *vendor;
	struct clmux_binding *next;
} clmux_binding;
enum { CLMUX_BUCKET_BITS = 9 };
extern clmux_binding *clmux_buckets[1 << CLMUX_BUCKET_BITS];

void clmux_bind(clmux_binding *binding);
void clmux_open_fast_path(void);
void clmux_add_fast_key(unsigned position, const void *key, const clmux_fn *table);

static inline clmux_binding **clmux_bucket(const void *key)
{
	return &clmux_buckets[(uint32_t)((uintptr_t)key >> 3) * 0x9E3779B1u >> (32 - CLMUX_BUCKET_BITS)];
}

static inline const clmux_binding *clmux_find(const void *key)
{
	const clmux_binding *binding = CLMUX_ACQUIRE(*clmux_bucket(key));
	while (binding && !CLMUX_LIKELY(binding->key == key)) binding = binding->next;
	return binding;
}

CLMUX_COLD clmux_fn clmux_resolve_unbound(const clmux_object *object, int slot);

// The function that takes a call on an object, or 0 if it is not an object.
static inline clmux_fn clmux_resolve(const void *object, int slot)
{
	if ((uintptr_t)object <= CLMUX_HIGHEST_NULL) return 0;
	const clmux_binding *binding = clmux_find(clmux_key(object));
	return CLMUX_LIKELY(binding) ? binding->table[slot] : clmux_resolve_unbound(object, slot);
}

// The vendor of an object that a call was sent on with, through that vendor's table.
clmux_vendor *clmux_vendor_of(const void *object);
