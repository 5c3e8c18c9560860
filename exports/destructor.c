#include "clmux.h"

// On 32-bit Windows the convention of a callback is not that of Go's exports.
void CL_CALLBACK clmux_memory_destructor(cl_mem memory, void *user_data)
{
	(void)user_data;
	clmuxForgetMemory((uintptr_t)memory);
}
