// Converts between Microsoft's ARM64 convention and Go's, which saves no register and wants g in X28.
// Neither changes X18, which points at the thread's environment block.
	.text
	.globl crosscall2, freestanding_leave, freestanding_call

// Windows finds its place in a prologue or an epilogue by counting, so each instruction there has exactly one unwind code.
	.macro move_pair instruction, kind, first, second, offset
	\instruction \first, \second, [sp, \offset]
	.seh_save_\kind \first, \offset
	.endm

	.macro move_saved_pairs instruction
	\instruction x29, x30, [sp, 32]
	.seh_save_fplr 32
	move_pair \instruction, regp, x19, x20, 48
	move_pair \instruction, regp, x21, x22, 64
	move_pair \instruction, regp, x23, x24, 80
	move_pair \instruction, regp, x25, x26, 96
	move_pair \instruction, regp, x27, x28, 112
	move_pair \instruction, fregp, d8, d9, 128
	move_pair \instruction, fregp, d10, d11, 144
	move_pair \instruction, fregp, d12, d13, 160
	move_pair \instruction, fregp, d14, d15, 176
	.endm

// void crosscall2(void (*function)(void *), void *frame, ...)
	.p2align 4
	.seh_proc crosscall2
crosscall2:
	sub sp, sp, 192
	.seh_stackalloc 192
	move_saved_pairs stp
	.seh_endprologue
	add x29, sp, 32
	stp xzr, xzr, [sp, 16] // freestandingCallState
	adrp x28, freestanding_g
	add x28, x28, :lo12:freestanding_g
	mov x2, x0
	mov x0, x1
	blr x2
	add x29, sp, 32
.Lleave:
	.seh_startepilogue
	sub sp, x29, 32
	.seh_add_fp 32
	move_saved_pairs ldp
	add sp, sp, 192
	.seh_stackalloc 192
	.seh_endepilogue
	ret
	.seh_endproc

// func freestandingLeave(sp uintptr)
// This is a leaf to an unwinder, so the stack pointer may move only once crosscall2's rules apply.
freestanding_leave:
	add x29, x0, 32
	b .Lleave

// func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)
// The frame is 8 arguments, X29 and X30, and then the frame pointer that Go keeps below its stack.
	.p2align 4
	.seh_proc freestanding_call
freestanding_call:
	sub sp, sp, 96
	.seh_stackalloc 96
	stp x29, x30, [sp, 64]
	.seh_save_fplr 64
	.seh_endprologue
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
	.seh_startepilogue
	ldp x29, x30, [sp, 64]
	.seh_save_fplr 64
	add sp, sp, 96
	.seh_stackalloc 96
	.seh_endepilogue
	ret
	.seh_endproc
