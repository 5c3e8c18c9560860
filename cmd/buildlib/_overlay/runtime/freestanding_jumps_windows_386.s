#include "textflag.h"

// These do the same as freestanding_jumps.s. For this target Go's linker cannot write a direct jump to C.

TEXT ·freestandingCall(SB),NOSPLIT|NOFRAME,$0-0
	MOVL $freestanding_call(SB), AX
	JMP AX

TEXT ·freestandingLeave(SB),NOSPLIT|NOFRAME,$0-0
	MOVL $freestanding_leave(SB), AX
	JMP AX
