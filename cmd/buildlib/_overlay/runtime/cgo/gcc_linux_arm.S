// Converts between the hard-float EABI and Go's convention, which passes everything on the
// stack, saves no register, aligns the stack to 4 bytes only, and wants g in R10.
// This is Arm code, like Go's. Its callers and callees may be Thumb code.
	.syntax unified
	.arm
	.text
	.globl crosscall2, freestanding_leave, freestanding_call
	.hidden crosscall2, freestanding_leave, freestanding_call, freestanding_g

// void crosscall2(void (*function)(void *), void *frame, ...)
	.type crosscall2, %function
	.p2align 4
crosscall2:
	.fnstart
	push {r4-r11, lr}
	.save {r4-r11, lr}
	vpush {d8-d15}
	.vsave {d8-d15}
	sub sp, sp, #28
	.pad #28
	mov r2, #0
	str r2, [sp, #16] // freestandingCallState
	str r2, [sp, #20]
	movw r10, #:lower16:freestanding_g - (1f + 8)
	movt r10, #:upper16:freestanding_g - (1f + 8)
1:	add r10, pc, r10
	str r1, [sp, #4]
	blx r0
.Lreturned:
	add sp, sp, #28
	vpop {d8-d15}
	pop {r4-r11, pc}
	.fnend
	.size crosscall2, . - crosscall2

// func freestandingLeave(sp uintptr)
	.type freestanding_leave, %function
freestanding_leave:
	ldr sp, [sp, #4]
	b .Lreturned

// func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)
	.type freestanding_call, %function
	.p2align 4
freestanding_call:
	.fnstart
	push {r11, lr}
	.save {r11, lr}
	mov r11, sp
	.setfp r11, sp
	sub r4, sp, #48 // for 12 arguments
	bic sp, r4, #7
	ldr r4, [r11, #12]
	ldr r5, [r11, #16]
	ldr r6, [r11, #20]
	.irp position, 0, 1, 2, 3
	subs r6, r6, #1
	bmi 2f
	ldr r\position, [r5], #4
	.endr
1:	subs r6, r6, #1
	bmi 2f
	ldr r7, [r5, r6, lsl #2]
	str r7, [sp, r6, lsl #2]
	b 1b
2:	blx r4
	str r0, [r11, #24]
	str r1, [r11, #28]
	mov sp, r11
	pop {r11, pc}
	.fnend
	.size freestanding_call, . - freestanding_call

// Every object with unwind tables refers to these, which would bring in libgcc_s.
// Nothing calls them: the tables give a number, and an unwinder uses its own.
	.irp number, 0, 1, 2
	.globl __aeabi_unwind_cpp_pr\number
	.hidden __aeabi_unwind_cpp_pr\number
__aeabi_unwind_cpp_pr\number:
	.endr
	udf #0

	.section .note.GNU-stack, "", %progbits
