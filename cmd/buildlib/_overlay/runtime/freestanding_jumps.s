//go:build !(windows && 386)

#include "textflag.h"

// Both are written in cgo/gcc_*.S, whose unwind tables can describe a realigned stack.

TEXT ·freestandingCall<ABIInternal>(SB),NOSPLIT|NOFRAME,$0-0
	JMP freestanding_call(SB)

TEXT ·freestandingLeave<ABIInternal>(SB),NOSPLIT|NOFRAME,$0-0
	JMP freestanding_leave(SB)
