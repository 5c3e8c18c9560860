// The generated tables, and the functions through which C calls Go. Include clmux.h, not this.

// See dispatch.Stubs.
extern const clmux_fn clmux_routes[CLMUX_SLOTS], clmux_extensions[CLMUX_SLOTS], clmux_loader_info;
// See translate.Hooks.
enum { CLMUX_Queue, CLMUX_MemObject, CLMUX_Sampler, CLMUX_OBJECT_TYPES };
extern uint32_t clmux_has_lists[CLMUX_OBJECT_TYPES];
extern const clmux_fn clmux_memory_destructor, clmux_create_queue;
// See dispatch.Router.
extern const clmux_fn *clmux_outermost;

// One call of the API. See translate.Call.
typedef struct {
	uint64_t args[CLMUX_MAX_PARAMS];
	uint64_t value;
	int32_t status;
	int32_t slot;
	uint64_t scratch[64];
} clmux_call;

// Returns the driver's function for a call on an object, or 0 if Go has served the call and stored its result in call.
clmux_fn clmux_dispatch(clmux_call *call, const void *object, cl_int invalid);

// A call on its way through the built-in layers. See builtin.Call and builtin.Side.
typedef struct {
	uint64_t thread, caller, args[CLMUX_MAX_PARAMS];
	uint64_t frame, value;
	int32_t status;
	int16_t slot, side;
} clmux_layer_call;
enum { CLMUX_SIDE_outer, CLMUX_SIDE_inner };
void clmux_enter_layers(clmux_layer_call *call, const void *caller, const void *frame);
// These fill the dispatch table at an address with the stubs that call clmux_enter_layers.
void clmux_get_outer_stubs(uintptr_t table), clmux_get_inner_stubs(uintptr_t table);
// This fills the array at an address with the functions that call clmuxRelay.
enum { CLMUX_RELAYS = 96 };
void clmux_get_relays(uintptr_t table);

static inline void *clmux_result(void *value, cl_int status, cl_int *errcode_ret)
{
	if (errcode_ret) *errcode_ret = status;
	return value;
}

// These are in exports.go. Each runs on the caller's stack, and returns zero after a panic.
bool clmuxLoadOrWait(uintptr_t caller, bool needs_platforms);
bool clmuxLoad(void);
void clmuxExit(void);
enum { CLMUX_SERVED = 1 }; // what clmuxDispatch returns if it has served the call
clmux_fn clmuxDispatch(clmux_call *call, uintptr_t object, cl_int invalid);
bool clmuxRunEquivalent(clmux_call *call);
bool clmuxAnswer(clmux_call *call);
void clmuxForgetMemory(uintptr_t memory);
void clmuxRecordSetting(int slot, uintptr_t kernel, uintptr_t index, uintptr_t size, uintptr_t value);
bool clmuxServe(clmux_call *call);
void clmuxEnterLayers(clmux_layer_call *call);
void clmuxRelay(clmux_layer_call *call, int number);
uintptr_t clmuxDefaultPlatform(void);
uintptr_t clmuxContextPlatform(uintptr_t properties);
bool clmuxNamesUnknownPlatform(uintptr_t properties);
cl_int clmuxLoaderInfo(cl_uint param, uintptr_t size, uintptr_t value, uintptr_t size_ret);

// Until a platform has been found, the entry points that need no object call clmux_load, with their return address.
extern uint32_t clmux_is_loaded;
CLMUX_COLD cl_int clmux_load(const void *caller, bool needs_platforms);

// The init lock, which a thread holds while it loads the drivers. The value is that thread, or 0.
extern uintptr_t clmux_loading_thread;
// Takes the lock for this thread, if it is free.
bool clmux_try_lock_init(void);
// Releases it, if this thread holds it.
void clmux_unlock_init(void);
