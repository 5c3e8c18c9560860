#ifndef FAKE_LAYER_H
#define FAKE_LAYER_H

#include "support.h"

// Logs a call, and returns the next layer's function for it.
fake_fn fake_layer_next(int slot);

#endif
