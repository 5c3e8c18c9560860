// The processor's calling convention holds on the way through Go, in both directions.
#include "host.h"

#include <stddef.h>

static int stages;

static void check_alignment(const char *stage, const uint64_t *args)
{
	(void)stage, (void)args;
	max_align_t local;
	uintptr_t address = (uintptr_t)&local;
	__asm__("" : "+r"(address)); // Otherwise the compiler would assume the alignment and remove the check.
	CHECK_EQUAL(address % _Alignof(max_align_t), 0);
	stages++;
}

static void the_drivers_stack_is_aligned(void)
{
	in_driver = check_alignment;
	every_kind_of_call();
	CHECK(stages > 5);
}

// Twelve of each kind are enough to fill the callee-saved registers of every processor.
#define TWELVE(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) each(11)
#define LOAD(i) const uintptr_t number##i = numbers[i]; const double fraction##i = fractions[i];
#define COMPARE(i) CHECK(number##i == numbers[i] && fraction##i == fractions[i]);

static void callee_saved_registers_are_kept(void)
{
	static volatile uintptr_t numbers[12];
	static volatile double fractions[12];
	static void (*volatile calls)(void) = every_kind_of_call;
	for (int i = 0; i < 12; i++) numbers[i] = 100 + i, fractions[i] = 0.5 + i;
	TWELVE(LOAD)
	calls();
	TWELVE(COMPARE)
}

static const cl_mem_flags FLAGS = 0x1122334455667788;
static const cl_uint TEXTURE = 0x80000001, GL_TEXTURE_2D = 0x0DE1;

// This declares whole words, to see what a compiler may assume of 32-bit arguments.
static void *create_from_texture(void *context, cl_mem_flags flags, intptr_t target, intptr_t level, intptr_t texture, cl_int *status)
{
	CHECK(flags == FLAGS);
	CHECK((cl_uint)target == GL_TEXTURE_2D && (cl_int)level == -2 && (cl_uint)texture == TEXTURE);
#ifdef __riscv
	CHECK_EQUAL(level, -2);
	CHECK_EQUAL(texture, (int32_t)TEXTURE);
#endif
	*status = CL_SUCCESS;
	return context;
}

// 32-bit Arm skips a register before the flags, and riscv64 extends the sign of the unsigned texture argument.
static void translated_arguments_arrive_whole(void)
{
	static fake_fn table[CLMUX_SLOTS];
	fake_object context = *(fake_object *)first_device();
	context.dispatch = memcpy(table, context.dispatch, CLMUX_clCreateFromGLBuffer * sizeof *table);
	table[CLMUX_clCreateFromGLTexture2D] = (fake_fn)create_from_texture;
	cl_int status = 1;
	CHECK(clCreateFromGLTexture((cl_context)&context, FLAGS, GL_TEXTURE_2D, -2, TEXTURE, &status) == (cl_mem)&context);
	CHECK_OK(status);
}

MAIN(SCENARIO(the_drivers_stack_is_aligned), SCENARIO(callee_saved_registers_are_kept), SCENARIO(translated_arguments_arrive_whole))
