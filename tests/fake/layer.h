#ifndef FAKE_LAYER_H
#define FAKE_LAYER_H

#include "support.h"

// Notes a call and returns the function that it goes to next.
fake_fn fake_layer_next(int slot);

#endif
