// clmux_call_either calls a function that may be cdecl or stdcall. It is in assembly, because C must know which side pops the arguments.
__asm__(
	"	.text\n"
	"	.globl _clmux_call_either\n"
	"_clmux_call_either:\n"
	"	.cfi_startproc\n"
	"	push %ebp\n"
	"	.cfi_def_cfa_offset 8\n"
	"	.cfi_offset %ebp, -8\n"
	"	mov %esp, %ebp\n"
	"	.cfi_def_cfa_register %ebp\n"
	"	mov 12(%ebp), %ecx\n"
	"	sub %ecx, %esp\n"
	"	and $-16, %esp\n"
	"1:	mov 12(%ebp,%ecx), %eax\n" // From the last argument to the first; there is always one.
	"	mov %eax, -4(%esp,%ecx)\n"
	"	sub $4, %ecx\n"
	"	jnz 1b\n"
	"	call *8(%ebp)\n"
	"	leave\n"
	"	.cfi_def_cfa %esp, 4\n"
	"	.cfi_restore %ebp\n"
	"	ret\n"
	"	.cfi_endproc\n");
