#include "go_asm.h"
#include "textflag.h"

// freestanding_g is the goroutine that every caller shares. It can be shared because
// it is read-only: its stack limit of 0 passes every function's check, and no
// linked code reads its other fields. Its first word points at itself, for the reads of
// thread-local storage that patch.go redirects here.
DATA freestanding_g(SB)/const_freestandingWordSize, $freestanding_g(SB)
GLOBL freestanding_g(SB), RODATA, $g__size

// This is never called, since no stack check fails.
TEXT ·morestack(SB),NOSPLIT|NOFRAME,$0-0
	UNDEF

// Go's linker makes this the library's constructor, in place of the one that starts the scheduler.
TEXT freestanding_no_constructor(SB),NOSPLIT|NOFRAME,$0-0
	RET
