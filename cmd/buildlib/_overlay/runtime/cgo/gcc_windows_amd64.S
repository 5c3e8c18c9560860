// Converts between Microsoft's convention and Go's, which passes words in RAX, RBX and
// RCX, saves no register, and wants g in R14 and zero in XMM15.
	.text
	.globl crosscall2, freestanding_leave, freestanding_call

// void crosscall2(void (*function)(void *), void *frame, ...)
	.p2align 4
	.seh_proc crosscall2
crosscall2:
	.irp register, rbp, rbx, rsi, rdi, r12, r13, r14, r15
	push %\register
	.seh_pushreg %\register
	.endr
	sub $200, %rsp
	.seh_stackalloc 200
	.irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps %xmm\number, 16 * \number - 64(%rsp)
	.seh_savexmm %xmm\number, 16 * \number - 64
	.endr
	.seh_endprologue
	xorps %xmm15, %xmm15
	movaps %xmm15, 16(%rsp) // freestandingCallState
	lea freestanding_g(%rip), %r14
	mov %rdx, %rax
	call *%rcx
.Lreturned:
	.irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps 16 * \number - 64(%rsp), %xmm\number
	.endr
	add $200, %rsp
	.irp register, r15, r14, r13, r12, rdi, rsi, rbx, rbp
	pop %\register
	.endr
	ret
	.seh_endproc

// func freestandingLeave(sp uintptr)
freestanding_leave:
	mov %rax, %rsp
	jmp .Lreturned

// func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)
	.p2align 4
	.seh_proc freestanding_call
freestanding_call:
	push %rbp
	.seh_pushreg %rbp
	mov %rsp, %rbp
	.seh_setframe %rbp, 0
	.seh_endprologue
	sub $128, %rsp // for 16 arguments
	and $-16, %rsp
	mov %rax, %r11
	mov %rcx, %r10
	.set position, 0
	.irp register, rcx, rdx, r8, r9
	cmp $position, %r10
	je 2f
	mov 8 * position(%rbx), %\register
	.set position, position + 1
	.endr
1:	cmp $4, %r10
	je 2f
	mov -8(%rbx, %r10, 8), %rax
	mov %rax, -8(%rsp, %r10, 8)
	dec %r10
	jmp 1b
2:	call *%r11
	mov %rdx, %rbx
	lea (%rbp), %rsp
	pop %rbp
	ret
	.seh_endproc
