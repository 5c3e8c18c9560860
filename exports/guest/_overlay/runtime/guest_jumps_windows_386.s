#include "textflag.h"

// As guest_jumps.s. For this target Go's linker cannot write a direct jump to C.

TEXT ·guestCall(SB),NOSPLIT|NOFRAME,$0-0
	MOVL $guest_call(SB), AX
	JMP AX

TEXT ·guestLeave(SB),NOSPLIT|NOFRAME,$0-0
	MOVL $guest_leave(SB), AX
	JMP AX
