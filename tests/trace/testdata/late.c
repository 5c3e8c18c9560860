// Calls from a destructor. It does not link the loader, whose own destructor then runs first.
#include "check.h"

__attribute__((destructor)) static void call_late(void)
{
	CHECK_OK(clUnloadCompiler());
}
