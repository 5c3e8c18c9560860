#include "clmux.h"

const clmux_fn *clmux_outermost = clmux_routes;
clmux_trace_settings clmux_tracing;

static const clmux_fn *layer_deinits;

void clmux_publish_layers(const clmux_fn *outermost, const clmux_fn *deinits)
{
	CLMUX_RELEASE(layer_deinits, deinits);
	CLMUX_RELEASE(clmux_outermost, outermost);
}

void clmux_deinit_layers(void)
{
	const clmux_fn *deinit = CLMUX_ACQUIRE(layer_deinits);
	if (!deinit || !*deinit) return;
	// Destructors may still release objects. Those calls go straight to the drivers.
	CLMUX_RELEASE(clmux_outermost, clmux_routes);
	for (; *deinit; deinit++) ((cl_int(CL_API_CALL *)(void))*deinit)();
}

void clmux_trace(clmux_call *call)
{
	call->nanoseconds = clmux_os_now() - call->nanoseconds;
	if (clmux_tracing.successes || call->status != CL_SUCCESS) clmuxTrace(call);
}
