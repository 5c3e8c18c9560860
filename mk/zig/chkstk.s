// The stack probe of Microsoft's ARM64 convention, which is all that the DLL needs of a compiler's runtime.
// It touches each page of the X15 * 16 bytes below the stack pointer, and may change only X16 and X17.
	.text
	.globl __chkstk
	.p2align 2
__chkstk:
	sub x16, sp, x15, lsl 4
	mov x17, sp
1:	sub x17, x17, 4096
	cmp x17, x16
	csel x17, x17, x16, hi
	ldr xzr, [x17]
	b.hi 1b
	ret
