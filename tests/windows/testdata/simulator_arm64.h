// Executes ARM64 instructions just far enough to know where the stack pointer and the caller's registers are.
// Each register starts with a value of its own, and a result that is not computed here is UNKNOWN.
#include <stdbool.h>
#include <stdint.h>

#include "check.h"

enum { FP = 29, LR = 30, SP = 31 };
#define UNKNOWN 0xBAD0
#define CALLERS 0xCA11000000000ull

typedef struct {
	const uint32_t *pc;
	uint64_t x[32], d[32];
	// The words of the stack that hold one of the caller's registers.
	struct {
		uint64_t address, value;
	} saved[40];
	int saved_count;
} machine;

// Where an instruction leads.
typedef struct {
	bool goes_on, is_call, is_computed_jump;
	const uint32_t *target;
	// Data among the instructions, which it loads.
	const uint32_t *constant;
	int constant_words;
} effect;

static _Alignas(16) char stack[64 << 10];

static machine machine_at_entry(void)
{
	machine m = {0};
	for (int i = 0; i < 32; i++) m.x[i] = i < 18 ? UNKNOWN : CALLERS + 0x10000 * i, m.d[i] = i < 8 || i > 15 ? UNKNOWN : CALLERS + 0x10000 * (32 + i);
	m.x[SP] = (uint64_t)stack + sizeof stack / 2;
	m.x[0] = m.x[FP] - 32; // freestanding_leave is given the stack pointer of the crosscall2 whose frame pointer this is.
	return m;
}

static void clobber_as_go_does(machine *m)
{
	for (int i = 19; i <= 28; i++) m->x[i] = UNKNOWN;
	for (int i = 8; i <= 15; i++) m->d[i] = UNKNOWN;
}

static bool is_padding(uint32_t word) { return word == 0 || word == 0xD503201F || word == 0xCCCCCCCC; }

static uint64_t field(uint32_t word, int lowest, int count) { return word >> lowest & ((1u << count) - 1); }

static int64_t signed_field(uint32_t word, int lowest, int count) { return (int32_t)(word << (32 - lowest - count)) >> (32 - count); }

// To most instructions, register 31 is zero rather than the stack pointer.
static uint64_t get(const machine *m, int number) { return number == SP ? 0 : m->x[number]; }

static void set(machine *m, int number, uint64_t value)
{
	if (number != SP) m->x[number] = value;
}

static void transfer(machine *m, bool is_load, bool is_vector, int number, uint64_t address, uint64_t size)
{
	uint64_t value = is_load || size < 8 ? UNKNOWN : is_vector ? m->d[number] : get(m, number);
	for (int i = m->saved_count - 1; i >= 0; i--) {
		if (is_load && m->saved[i].address == address && size >= 8) value = m->saved[i].value;
		if (!is_load && m->saved[i].address < address + size && address < m->saved[i].address + 8) m->saved[i] = m->saved[--m->saved_count];
	}
	if (is_load && is_vector) m->d[number] = value;
	if (is_load && !is_vector) set(m, number, value);
	if (!is_load && value >> 32 == CALLERS >> 32 && value % 0x10000 == 0 && address - (uint64_t)stack < sizeof stack) {
		CHECK(m->saved_count < (int)(sizeof m->saved / sizeof *m->saved));
		m->saved[m->saved_count].address = address, m->saved[m->saved_count++].value = value;
	}
}

static void load_or_store(machine *m, uint32_t word, effect *e)
{
	enum { AFTER = 1, BEFORE = 3 }; // when the base register changes
	const int first = field(word, 0, 5), base = field(word, 5, 5), second = field(word, 10, 5);
	const bool is_vector = field(word, 26, 1);
	const uint64_t address = m->x[base];
	if ((word & 0x3A000000) == 0x28000000) { // a pair
		const uint64_t size = 4 << (is_vector ? field(word, 30, 2) : field(word, 31, 1)), mode = field(word, 23, 2);
		const int64_t offset = signed_field(word, 15, 7) * size;
		transfer(m, field(word, 22, 1), is_vector, first, address + (mode == AFTER ? 0 : offset), size);
		transfer(m, field(word, 22, 1), is_vector, second, address + (mode == AFTER ? 0 : offset) + size, size);
		if (mode == AFTER || mode == BEFORE) m->x[base] += offset;
	} else if ((word & 0x3A000000) == 0x38000000) { // one register
		const uint64_t size = is_vector && field(word, 23, 1) ? 16 : 1 << field(word, 30, 2), mode = field(word, 10, 2);
		const bool is_load = field(word, 22, is_vector ? 1 : 2);
		if (field(word, 24, 1)) {
			transfer(m, is_load, is_vector, first, address + field(word, 10, 12) * size, size);
		} else if (field(word, 21, 1)) { // indexed by a register, or atomic
			transfer(m, is_load || mode == 0, is_vector, first, UNKNOWN, size);
		} else {
			transfer(m, is_load, is_vector, first, address + (mode == AFTER ? 0 : signed_field(word, 12, 9)), size);
			if (mode == AFTER || mode == BEFORE) m->x[base] += signed_field(word, 12, 9);
		}
	} else if ((word & 0x3B000000) == 0x18000000) { // a constant
		transfer(m, true, is_vector, first, UNKNOWN, 8);
		e->constant = m->pc + signed_field(word, 5, 19), e->constant_words = 1 << field(word, 30, is_vector ? 2 : 1);
	} else if (!is_vector) { // exclusive or ordered, with a status register
		if (field(word, 22, 1)) set(m, first, UNKNOWN);
		set(m, field(word, 16, 5), UNKNOWN);
	}
}

static void compute(machine *m, uint32_t word)
{
	const int result = field(word, 0, 5), left = field(word, 5, 5), right = field(word, 16, 5);
	const int64_t sign = field(word, 30, 1) ? -1 : 1;
	if ((word & 0xBF800000) == 0x91000000) m->x[result] = m->x[left] + sign * (field(word, 10, 12) << 12 * field(word, 22, 1)); // add, sub
	else if ((word & 0xBFE0E000) == 0x8B206000) m->x[result] = m->x[left] + sign * (get(m, right) << field(word, 10, 3));        // add, sub
	else if ((word & 0x7F800000) == 0x52800000) set(m, result, field(word, 5, 16) << 16 * field(word, 21, 2));                    // movz
	else if ((word & 0xFFE0FFE0) == 0xAA0003E0) set(m, result, get(m, right));                                                    // mov
	else if ((word & 0x1FE00000) != 0x1A400000) set(m, result, UNKNOWN);                                                          // all but ccmp
}

static effect branch(machine *m, uint32_t word)
{
	effect e = {.goes_on = true};
	if ((word & 0x7C000000) == 0x14000000) { // b, bl
		e.target = m->pc + signed_field(word, 0, 26);
		e.goes_on = e.is_call = field(word, 31, 1);
	} else if ((word & 0xFF000000) == 0x54000000 || (word & 0x7E000000) == 0x34000000) { // b.cond, cbz, cbnz
		e.target = m->pc + signed_field(word, 5, 19);
	} else if ((word & 0x7E000000) == 0x36000000) { // tbz, tbnz
		e.target = m->pc + signed_field(word, 5, 14);
	} else if ((word & 0xFF000000) == 0xD6000000) { // br, blr, ret
		e.is_computed_jump = field(word, 21, 2) == 0;
		e.goes_on = e.is_call = field(word, 21, 2) == 1;
	} else if ((word & 0xFFF00000) == 0xD5300000) { // mrs
		set(m, field(word, 0, 5), UNKNOWN);
	} else if ((word & 0xFF000000) == 0xD4000000) { // brk
		e.goes_on = false;
	}
	if (e.is_call) m->x[LR] = m->x[0] = UNKNOWN;
	return e;
}

// Vector arithmetic is left out, and the program counter is not advanced.
static effect execute(machine *m)
{
	const uint32_t word = *m->pc;
	effect e = {.goes_on = word >> 16 != 0};
	if ((word & 0x1C000000) == 0x14000000) e = branch(m, word);
	else if ((word & 0x0A000000) == 0x08000000) load_or_store(m, word, &e);
	else if ((word & 0x1C000000) == 0x10000000 || (word & 0x0E000000) == 0x0A000000) compute(m, word);
	return e;
}
