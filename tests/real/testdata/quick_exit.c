// A piglit test that fails exits while its commands still run. The driver's
// thread then races LLVM's destructors, and now and then crashes on any loader.
#include <stdio.h>
#include <stdlib.h>

void exit(int status)
{
	fflush(NULL);
	_Exit(status);
}
