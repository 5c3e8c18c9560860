#include <errno.h>

#include "clmux.h"

// These are read before they are written. In .bss that would cost the first call two page faults, and in .data it costs one at most.
__attribute__((section(".data"))) uint32_t clmux_is_loaded;
__attribute__((section(".data"))) uintptr_t clmux_loading_thread;

cl_int clmux_load(const void *caller, bool needs_platforms)
{
	const int host_errno = errno;
	const bool succeeded = clmuxLoadOrWait((uintptr_t)caller, needs_platforms);
	errno = host_errno;
	return succeeded ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

bool clmux_try_lock_init(void)
{
	uintptr_t nobody = 0;
	return __atomic_compare_exchange_n(&clmux_loading_thread, &nobody, clmux_os_thread(), false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

void clmux_unlock_init(void)
{
	uintptr_t self = clmux_os_thread();
	__atomic_compare_exchange_n(&clmux_loading_thread, &self, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

clmux_fn clmux_dispatch(clmux_call *call, const void *object, cl_int invalid)
{
	const clmux_fn function = clmuxDispatch(call, (uintptr_t)object, invalid);
	if (!function) call->value = 0, call->status = CL_OUT_OF_HOST_MEMORY;
	return function == CLMUX_SERVED ? 0 : function;
}

void clmux_enter_layers(clmux_layer_call *call, const void *caller, const void *frame)
{
	call->thread = clmux_os_thread();
	call->caller = (uintptr_t)caller;
	call->frame = (uintptr_t)frame;
	// Preset the error in case Go panics.
	call->value = 0;
	call->status = CL_OUT_OF_HOST_MEMORY;
	clmuxEnterLayers(call);
}

// On 32-bit Windows the API's convention is not that of Go's exports.
static cl_int CL_API_CALL get_loader_info(cl_uint param_name, size_t size, void *value, size_t *size_ret)
{
	return clmuxLoaderInfo(param_name, size, (uintptr_t)value, (uintptr_t)size_ret);
}

const clmux_fn clmux_loader_info = (clmux_fn)get_loader_info;

// In a program or plug-in that links the static library, this priority puts it after the host's own destructors.
__attribute__((destructor(101))) static void at_exit(void)
{
	if (CLMUX_ACQUIRE(clmux_outermost) != clmux_routes) clmuxExit();
}
