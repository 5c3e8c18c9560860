// Converts between the System V convention and Go's, which passes words in RAX, RBX and
// RCX, saves no register, and wants g in R14 and zero in XMM15.
	.text
	.globl crosscall2, freestanding_leave, freestanding_call
	.hidden crosscall2, freestanding_leave, freestanding_call, freestanding_g

// void crosscall2(void (*function)(void *), void *frame, ...)
	.type crosscall2, @function
	.p2align 4
crosscall2:
	.cfi_startproc
	.irp register, rbp, rbx, r12, r13, r14, r15
	push %\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %\register, 0
	.endr
	sub $40, %rsp
	.cfi_adjust_cfa_offset 40
	xorps %xmm15, %xmm15
	movaps %xmm15, 16(%rsp) // freestandingCallState
	lea freestanding_g(%rip), %r14
	mov %rsi, %rax
	call *%rdi
.Lreturned:
	add $40, %rsp
	.cfi_adjust_cfa_offset -40
	.irp register, r15, r14, r13, r12, rbx, rbp
	pop %\register
	.cfi_adjust_cfa_offset -8
	.cfi_restore %\register
	.endr
	ret
	.cfi_endproc
	.size crosscall2, . - crosscall2

// func freestandingLeave(sp uintptr)
freestanding_leave:
	mov %rax, %rsp
	jmp .Lreturned

// func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)
	.type freestanding_call, @function
	.p2align 4
freestanding_call:
	.cfi_startproc
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub $80, %rsp // for 10 arguments
	and $-16, %rsp
	mov %rax, %r11
	mov %rcx, %r10
	.set position, 0
	.irp register, rdi, rsi, rdx, rcx, r8, r9
	cmp $position, %r10
	je 2f
	mov 8 * position(%rbx), %\register
	.set position, position + 1
	.endr
1:	cmp $6, %r10
	je 2f
	mov -8(%rbx, %r10, 8), %rax
	mov %rax, -56(%rsp, %r10, 8)
	dec %r10
	jmp 1b
2:	xor %eax, %eax // A variadic function is told that no vector register is used.
	call *%r11
	mov %rdx, %rbx
	xorps %xmm15, %xmm15
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.size freestanding_call, . - freestanding_call

	.section .note.GNU-stack, "", @progbits
