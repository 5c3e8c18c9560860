// Converts between C's convention and Go's, which passes everything on the stack, saves
// no register and does not align the stack.
#ifdef _WIN32
#define crosscall2 _crosscall2
#define freestanding_leave _freestanding_leave
#define freestanding_call _freestanding_call
#else
	.hidden crosscall2, freestanding_leave, freestanding_call
	.section .note.GNU-stack, "", @progbits
#endif
	.text
	.globl crosscall2, freestanding_leave, freestanding_call

// void crosscall2(void (*function)(void *), void *frame, ...)
	.p2align 4
crosscall2:
	.cfi_startproc
	.irp register, ebp, ebx, esi, edi
	push %\register
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset %\register, 0
	.endr
	sub $28, %esp
	.cfi_adjust_cfa_offset 28
	movl $0, 16(%esp) // freestandingCallState
	movl $0, 20(%esp)
	mov 52(%esp), %eax
	mov %eax, (%esp)
	call *48(%esp)
.Lreturned:
	add $28, %esp
	.cfi_adjust_cfa_offset -28
	.irp register, edi, esi, ebx, ebp
	pop %\register
	.cfi_adjust_cfa_offset -4
	.cfi_restore %\register
	.endr
	ret
	.cfi_endproc

// func freestandingLeave(sp uintptr)
freestanding_leave:
	mov 4(%esp), %esp
	jmp .Lreturned

// func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)
// The function may pop its arguments or leave them.
	.p2align 4
freestanding_call:
	.cfi_startproc
	push %ebp
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset %ebp, 0
	mov %esp, %ebp
	.cfi_def_cfa_register %ebp
	sub $64, %esp // for 16 arguments
	and $-16, %esp
	mov 12(%ebp), %edx
	mov 16(%ebp), %ecx
	jecxz 2f
1:	mov -4(%edx, %ecx, 4), %eax
	mov %eax, -4(%esp, %ecx, 4)
	dec %ecx
	jnz 1b
2:	call *8(%ebp)
	mov %eax, 20(%ebp)
	mov %edx, 24(%ebp)
	leave
	.cfi_def_cfa %esp, 4
	.cfi_restore %ebp
	ret
	.cfi_endproc
