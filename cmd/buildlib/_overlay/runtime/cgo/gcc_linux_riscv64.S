// Converts between the LP64D convention and Go's, which saves no register, aligns the
// stack to 8 bytes only, and wants g in S11.
	.text
	.globl crosscall2, freestanding_leave, freestanding_call
	.hidden crosscall2, freestanding_leave, freestanding_call, freestanding_g

	.macro save store, load, register, offset
	\store \register, \offset(sp)
	.cfi_rel_offset \register, \offset
	.endm

	.macro restore store, load, register, offset
	\load \register, \offset(sp)
	.cfi_restore \register
	.endm

	.macro each_saved_register action
	\action sd, ld, ra, 32
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	\action sd, ld, s\number, (40+8*\number)
	\action fsd, fld, fs\number, (136+8*\number)
	.endr
	.endm

// void crosscall2(void (*function)(void *), void *frame, ...)
	.type crosscall2, @function
	.p2align 2
crosscall2:
	.cfi_startproc
	addi sp, sp, -240
	.cfi_adjust_cfa_offset 240
	each_saved_register save
	sd zero, 16(sp) // freestandingCallState
	sd zero, 24(sp)
	lla s11, freestanding_g
	mv t1, a0
	mv a0, a1
	jalr t1
.Lreturned:
	each_saved_register restore
	addi sp, sp, 240
	.cfi_adjust_cfa_offset -240
	ret
	.cfi_endproc
	.size crosscall2, . - crosscall2

// func freestandingLeave(sp uintptr)
freestanding_leave:
	mv sp, a0
	j .Lreturned

// func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)
	.type freestanding_call, @function
	.p2align 2
freestanding_call:
	.cfi_startproc
	addi sp, sp, -16
	.cfi_adjust_cfa_offset 16
	save sd, ld, ra, 8
	save sd, ld, s0, 0
	addi s0, sp, 16
	.cfi_def_cfa s0, 0
	addi sp, sp, -64 // for 8 arguments
	andi sp, sp, -16
	mv t1, a0
	mv t2, a1
	slli t3, a2, 3
	add t3, t3, t2 // the end of the arguments
	.irp position, 0, 1, 2, 3, 4, 5, 6, 7
	beq t2, t3, 2f
	ld a\position, (t2)
	addi t2, t2, 8
	.endr
	mv t4, sp
1:	beq t2, t3, 2f
	ld t5, (t2)
	sd t5, (t4)
	addi t2, t2, 8
	addi t4, t4, 8
	j 1b
2:	jalr t1
	addi sp, s0, -16
	.cfi_def_cfa sp, 16
	restore sd, ld, ra, 8
	restore sd, ld, s0, 0
	addi sp, sp, 16
	.cfi_adjust_cfa_offset -16
	ret
	.cfi_endproc
	.size freestanding_call, . - freestanding_call

	.section .note.GNU-stack, "", @progbits
