// What the Linux files share.
#include "clmux.h"

// Notes which modules were there before any driver.
__attribute__((visibility("hidden"))) void clmux_count_modules(void);
