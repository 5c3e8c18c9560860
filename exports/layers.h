// The chain of tables that a call passes on the general path. Include clmux.h, not this.

// The innermost table, which finds the driver.
extern const clmux_fn clmux_routes[CLMUX_SLOTS];
// Where an entry point sends a call that is not on the fast path.
extern const clmux_fn *clmux_outermost;

extern const clmux_fn clmux_traced[CLMUX_SLOTS];
typedef struct {
	const clmux_fn *next;
	bool successes; // log these too
} clmux_trace_settings;
extern clmux_trace_settings clmux_tracing;
void clmux_trace(clmux_call *call);

// Takes the outermost table, and the clDeinitLayer functions, outermost first and ending in 0.
void clmux_publish_layers(const clmux_fn *outermost, const clmux_fn *deinits);

// Runs once, when the process exits.
void clmux_deinit_layers(void);
