// Linked into a driver. It exits with the dynamic linker's words and status, or with SILENT keeps the linker from being heard.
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
