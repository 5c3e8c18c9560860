// Calls OpenCL from a destructor. This library does not link the loader, so the loader's destructor runs first.
#include "check.h"

__attribute__((destructor)) static void call_late(void)
{
	CHECK_OK(clUnloadCompiler());
}
