// What C remembers of the drivers' functions, so that most calls need no Go. Include clmux.h, not this.

// How every OpenCL object begins. Only cl_khr_icd 2.0 has the second word.
typedef struct {
	const clmux_fn *dispatch, *dispatch_data;
} clmux_object;

// Nothing lies in the first page, so such a handle is as invalid as NULL.
#define CLMUX_PAGE ((uintptr_t)4096)
#define CLMUX_HIGHEST_NULL (CLMUX_PAGE - 1)

// A handle at or below its threshold is not dereferenced, and the highest address turns that path off.
// Entry points need one of their own, since a layer's handles need not be pointers.
typedef struct {
	uintptr_t entries, routes;
	// Set while a driver without cl_khr_icd takes every call.
	bool ignores_handles;
} clmux_thresholds;
extern clmux_thresholds clmux_threshold;

// See dispatch.KnownFunction. A free place holds its own address, which no table does.
enum { CLMUX_KNOWN_FUNCTIONS = 4 };
typedef struct {
	clmux_fn functions[CLMUX_KNOWN_FUNCTIONS], wrapped;
	const clmux_fn *readable_table;
} clmux_known_functions;
extern clmux_known_functions clmux_known[CLMUX_SLOTS];

// Where loads may be reordered, a thread can see a lowered threshold while the places still hold 0.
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

// A short table may end with its page, so only Go reads a slot that may lie beyond both.
static inline bool clmux_can_read(const clmux_fn *table, int slot)
{
	return slot < CLMUX_SHORTEST_TABLE || (uintptr_t)table % CLMUX_PAGE < CLMUX_PAGE - slot * sizeof *table;
}

// Returns what serves an object's present entry, or NULL if Go must decide.
CLMUX_NOINLINE const clmux_shortcut *clmux_find_shortcut(const void *object, int slot);

// Calls a driver's function from the general path.
#if defined _WIN32 && defined __i386__
// The function may be cdecl or stdcall. Its arguments follow, and take size bytes.
uintptr_t __cdecl clmux_call_either(clmux_fn function, size_t size, ...);
#define CLMUX_CALL_DRIVER(type, result, function, size, ...) ((result)clmux_call_either(function, size, __VA_ARGS__))
#else
#define CLMUX_CALL_DRIVER(type, result, function, size, ...) ((type)(function))(__VA_ARGS__)
#endif
