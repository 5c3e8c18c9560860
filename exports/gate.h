// The gate into Go. Include clmux.h, not this.

enum clmux_task {
	CLMUX_TASK_ADOPT,     // prepare for the calling thread
	CLMUX_TASK_LOAD,      // load the drivers and layers
	CLMUX_TASK_VET,       // vet the table args[0]
	CLMUX_TASK_TRANSLATE, // serve a call that the driver lacks
	CLMUX_TASK_ANSWER,    // answer a query that the driver refused
	CLMUX_TASK_TRACE,     // log a call that has returned
};

// One request of Go. It begins as translate.Call does.
typedef struct {
	uint64_t args[CLMUX_MAX_PARAMS];
	uint64_t value;
	int32_t status;
	int32_t slot;
	uint64_t scratch[64];

	uint64_t nanoseconds;
	uint32_t vendor;
	uint32_t task;
} clmux_call;

extern bool clmux_loaded;
// Entry points need not call clmux_load.
extern bool clmux_gate_open;
// The clmux_os_thread that loads, or loaded, the drivers; 0 before that.
uintptr_t clmux_loading_thread(void);
// Loads the drivers at the first call. caller is that call's return address.
CLMUX_COLD cl_int clmux_load(const void *caller);

void clmux_translate(clmux_call *call, const void *subject);
void clmux_answer(clmux_call *call, const void *subject);
