// The tests find each call by its callee, which is named once here and once in the disassembly.
#include "callees.h"

#ifdef __i386__
#define CONVENTION __attribute__((stdcall))
#else
#define CONVENTION
#endif

static inline void inlined(void) __asm__("alias");

static inline __attribute__((always_inline)) void inlined(void) {
	from_inlined();
}

static __attribute__((noinline)) void local(void) {
	from_local();
	inlined();
	sink++;
}

__attribute__((noinline)) void CONVENTION exported(int n) {
	from_exported();
	sink += n;
}

// The return address lies past the end of this function.
__attribute__((noinline)) void ending(void) {
	from_ending();
}

int main(int argc, char **argv) {
	exported(argc);
	local();
	ending();
}

#ifdef UNUSED
// Dropped by the linker, and long enough to reach from address 0 over the code that is kept.
void unused(void) { __asm__(".skip 65536"); }
#endif
