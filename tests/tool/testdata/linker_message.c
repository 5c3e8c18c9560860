// Linked into a driver. It imitates the message and exit status of the dynamic linker for an undefined symbol.
// With SILENT it only closes stderr, so that the real message is lost.
#include <stdio.h>
#include <unistd.h>

__attribute__((constructor(101))) static void start(void)
{
#ifdef SILENT
	close(STDERR_FILENO);
#else
	fputs("libplugin.so: undefined symbol: optional\n", stderr);
	_exit(127);
#endif
}
