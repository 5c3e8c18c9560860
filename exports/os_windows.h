// What the Windows files share.
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "clmux.h"

// True inside any DllMain, and so in a DLL's static constructors and destructors. Also true
// where Windows holds new threads back without the lock: as the process starts, and as it maps a library.
bool clmux_holds_loader_lock(void);

// Writes a line of the debug output where Go is not there to do it.
void clmux_explain(const char *line);

// While watching, each library that Windows loads is noted as one that came with the drivers.
void clmux_watch_loads(bool watching);

// The thread-local slot that the Go runtime is given.
extern DWORD clmux_go_slot;

// True until the Go runtime and its packages have started.
extern bool clmux_go_is_starting;
