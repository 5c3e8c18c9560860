// Functions whose frames differ. Only the last needs a frame pointer.
#include "callees.h"

#define FUNCTION __attribute__((noinline)) void

static void *volatile escaped;

// Its call follows an epilogue, and its frame is large.
FUNCTION returns_early(void) {
	char large[100000];
	escaped = large;
	from_hidden();
	if (__builtin_expect(sink, 1)) return;
	from_inlined();
	sink = 1;
}

// It keeps a value in every register that a call preserves, which includes an unused frame pointer.
FUNCTION needs_every_register(void) {
	int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink, h = sink, i = sink, j = sink, k = sink, l = sink, m = sink;
	from_local();
	sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h, sink = i, sink = j, sink = k, sink = l, sink = m;
}

FUNCTION realigns_and_grows(void) {
	_Alignas(64) char aligned[64];
	escaped = aligned;
	escaped = __builtin_alloca(sink);
	from_exported();
	sink = 1;
}

int main(void) { return 0; }
