#include "textflag.h"

GLOBL ·detectingCall(SB), NOPTR|RODATA, $4
DATA ·detectingCall(SB)/4, $detect<>(SB)

// A cdecl function of (function, arg). It returns function(arg) in AX, and in
// DX the bytes that the function took off the stack.
TEXT detect<>(SB), NOSPLIT, $12
	MOVL 16(SP), AX
	MOVL 20(SP), CX
	MOVL SI, 8(SP)
	MOVL CX, 0(SP)
	MOVL SP, SI
	CALL AX
	MOVL SP, DX
	SUBL SI, DX
	MOVL SI, SP
	MOVL 8(SP), SI
	RET
