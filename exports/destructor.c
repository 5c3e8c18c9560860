#include "clmux.h"

// On 32-bit Windows the convention of a callback is not that of Go's exports.
static void CL_CALLBACK forget_memory(cl_mem memory, void *user_data)
{
	(void)user_data;
	clmuxForgetMemory((uintptr_t)memory);
}

const clmux_fn clmux_memory_destructor = (clmux_fn)forget_memory;
