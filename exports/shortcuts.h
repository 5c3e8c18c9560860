// What C remembers of the drivers' functions, so that most calls need no Go. Include clmux.h, not this.

// How every OpenCL object begins. Only cl_khr_icd 2.0 has the second word.
typedef struct {
	const clmux_fn *dispatch, *dispatch_data;
} clmux_object;

// Nothing is mapped in the first page, so a handle there is treated as NULL.
#define CLMUX_PAGE ((uintptr_t)4096)
#define CLMUX_HIGHEST_NULL (CLMUX_PAGE - 1)

// The fast path dereferences only handles above its threshold, so UINTPTR_MAX turns that path off.
// The entry points and the routes have separate thresholds, since a layer's handles need not be pointers.
typedef struct {
	uintptr_t entries, routes;
	// Set while a driver without cl_khr_icd takes every call.
	bool ignores_handles;
} clmux_thresholds;
extern clmux_thresholds clmux_threshold;

// See dispatch.KnownFunction. An unused entry holds its own address, which matches no function, not even NULL.
enum { CLMUX_KNOWN_FUNCTIONS = 4 };
typedef struct {
	clmux_fn functions[CLMUX_KNOWN_FUNCTIONS], wrapped;
	const clmux_fn *readable_table;
} clmux_known_functions;
extern clmux_known_functions clmux_known[CLMUX_SLOTS];

// On processors that reorder loads, a thread may see a lowered threshold while the known functions are still 0,
// so a NULL entry must be ruled out first.
#if defined __x86_64__ || defined __i386__
#define CLMUX_MAY_BE_KNOWN(function) true
#else
#define CLMUX_MAY_BE_KNOWN(function) CLMUX_LIKELY(function)
#endif

// See dispatch.Shortcut. Go makes these, and never changes or frees one.
typedef struct clmux_shortcut {
	struct clmux_shortcut *next;
	const clmux_fn *table;
	clmux_fn entry, function;
	bool is_wrapped;
} clmux_shortcut;
extern clmux_shortcut *clmux_shortcuts[CLMUX_SLOTS];

// A short table may be followed by an unmapped page. So C reads a slot only if every table has it, or it lies in the table's first page.
static inline bool clmux_can_read(const clmux_fn *table, int slot)
{
	return slot < CLMUX_SHORTEST_TABLE || (uintptr_t)table % CLMUX_PAGE < CLMUX_PAGE - slot * sizeof *table;
}

// Returns the shortcut for the current entry in an object's table, or NULL if Go must decide.
CLMUX_NOINLINE const clmux_shortcut *clmux_find_shortcut(const void *object, int slot);

// Calls a driver's function from the general path.
#if defined _WIN32 && defined __i386__
// The function may be cdecl or stdcall. Its arguments follow, and take size bytes.
uintptr_t __cdecl clmux_call_either(clmux_fn function, size_t size, ...);
#define CLMUX_CALL_DRIVER(type, result, function, size, ...) ((result)clmux_call_either(function, size, __VA_ARGS__))
#else
#define CLMUX_CALL_DRIVER(type, result, function, size, ...) ((type)(function))(__VA_ARGS__)
#endif
