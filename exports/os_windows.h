// What the Windows files share.
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "clmux.h"

// While watching, each library that Windows loads is noted as one that came with the drivers.
void clmux_watch_loads(bool watching);
