//go:build !(windows && 386)

#include "textflag.h"

// Both are written in cgo/gcc_*.S, whose unwind tables can describe a realigned stack.

TEXT ·guestCall<ABIInternal>(SB),NOSPLIT|NOFRAME,$0-0
	JMP guest_call(SB)

TEXT ·guestLeave<ABIInternal>(SB),NOSPLIT|NOFRAME,$0-0
	JMP guest_leave(SB)
