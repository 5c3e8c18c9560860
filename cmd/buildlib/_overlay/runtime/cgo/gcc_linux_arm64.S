// Converts between the AArch64 convention and Go's, which saves no register and wants g in X28.
	.text
	.globl crosscall2, freestanding_leave, freestanding_call
	.hidden crosscall2, freestanding_leave, freestanding_call, freestanding_g

	.macro save first, second, offset
	stp \first, \second, [sp, \offset]
	.cfi_rel_offset \first, \offset
	.cfi_rel_offset \second, \offset + 8
	.endm

	.macro restore first, second, offset
	ldp \first, \second, [sp, \offset]
	.cfi_restore \first
	.cfi_restore \second
	.endm

	.macro each_saved_pair action
	\action x29, x30, 32
	\action x19, x20, 48
	\action x21, x22, 64
	\action x23, x24, 80
	\action x25, x26, 96
	\action x27, x28, 112
	\action d8, d9, 128
	\action d10, d11, 144
	\action d12, d13, 160
	\action d14, d15, 176
	.endm

// void crosscall2(void (*function)(void *), void *frame, ...)
	.type crosscall2, %function
	.p2align 4
crosscall2:
	.cfi_startproc
	sub sp, sp, 192
	.cfi_adjust_cfa_offset 192
	each_saved_pair save
	add x29, sp, 32
	stp xzr, xzr, [sp, 16] // freestandingCallState
	adrp x28, freestanding_g
	add x28, x28, :lo12:freestanding_g
	mov x2, x0
	mov x0, x1
	blr x2
.Lreturned:
	each_saved_pair restore
	add sp, sp, 192
	.cfi_adjust_cfa_offset -192
	ret
	.cfi_endproc
	.size crosscall2, . - crosscall2

// func freestandingLeave(sp uintptr)
freestanding_leave:
	mov sp, x0
	b .Lreturned

// func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)
// The frame is 8 arguments, X29 and X30, and then the frame pointer that Go keeps below its stack.
	.type freestanding_call, %function
	.p2align 4
freestanding_call:
	.cfi_startproc
	sub sp, sp, 96
	.cfi_adjust_cfa_offset 96
	save x29, x30, 64
	add x29, sp, 64
	mov x9, x0
	mov x10, x1
	mov x11, x2
	.irp position, 0, 1, 2, 3, 4, 5, 6, 7
	cmp x11, \position
	b.eq 2f
	ldr x\position, [x10, 8 * \position]
	.endr
	add x10, x10, 64
	sub x11, x11, 8
1:	cbz x11, 2f
	sub x11, x11, 1
	ldr x12, [x10, x11, lsl 3]
	str x12, [sp, x11, lsl 3]
	b 1b
2:	blr x9
	restore x29, x30, 64
	add sp, sp, 96
	.cfi_adjust_cfa_offset -96
	ret
	.cfi_endproc
	.size freestanding_call, . - freestanding_call

	.section .note.GNU-stack, "", %progbits
