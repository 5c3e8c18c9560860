// The first call, and the way into Go. Include clmux.h, not this.

// One request of Go. It begins as translate.Call does.
typedef struct {
	uint64_t args[CLMUX_MAX_PARAMS];
	uint64_t value;
	int32_t status;
	int32_t slot;
	uint64_t scratch[64];

	uint64_t nanoseconds;
} clmux_call;

// These are Go. Each runs on the caller's stack, and gives false after a panic.
bool clmuxLoad(void);
bool clmuxVet(uintptr_t key);
bool clmuxTranslate(clmux_call *call, void *translator);
bool clmuxAnswer(clmux_call *call, void *translator);
void clmuxTrace(clmux_call *call);
void clmuxExplainNoWait(void);
bool clmuxReadable(uintptr_t address);

// Entry points need not call clmux_load.
extern bool clmux_gate_open;
// Loads the drivers at the first call. caller is that call's return address.
CLMUX_COLD cl_int clmux_load(const void *caller);
// Makes it this thread's turn to load them, if it is still from's, or with 0 nobody's.
bool clmux_take_turn(uintptr_t from);
// For the thread whose turn it is. It gives false after a panic.
bool clmux_load_drivers(void);
// Lets a later call load them, if it was this thread's turn.
void clmux_give_up_loading(void);

// Waits for a thread while it works. It gives up once that thread has been idle for a second, as
// a suspended one is, or after ten seconds: its work may be polling. It reports whether done is set.
bool clmux_wait_while_busy(uintptr_t thread, const bool *done);
