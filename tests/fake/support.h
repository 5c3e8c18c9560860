// What the fake driver and the fake layer both need from the system.
#ifndef FAKE_SUPPORT_H
#define FAKE_SUPPORT_H

#include "fake.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_NAME_SIZE = 64 };

// These are arrays and not pointers, so that loading them takes no relocations.
extern const char fake_slot_names[CLMUX_SLOTS][MAX_NAME_SIZE];
// The generated function of each slot.
extern const fake_fn fake_functions[CLMUX_SLOTS];

int fake_slot_named(const char *name);

// Reads the "key value" lines of LIBRARY.conf, then logs and acts on the stage "load". The strings passed to set stay
// valid. set returns false for an unknown key.
void fake_configure(bool (*set)(const char *key, char *value));

// Ends text at its first space and returns the rest, which may be empty.
char *fake_split(char *text);

// Calls the program's fake_hook and appends a line to LIBRARY.log, each if the configuration asks for it.
void fake_log(const char *stage, const uint64_t *args, int count);

// Does what the configuration says for this stage.
void fake_act(const char *stage);

// The loader's export of that name.
fake_fn fake_loader_function(const char *name);
// The definition of that name in the global scope.
fake_fn fake_global_function(const char *name);

// A read-only copy of the slots that ends at an unreadable page.
const fake_fn *fake_guarded_table(const fake_fn *slots, int count);

// Writes an answer and its size as a clGet*Info function must.
static inline cl_int fake_answer(const void *answer, size_t length, size_t size, void *value, size_t *size_ret)
{
	if (value && size < length) return CL_INVALID_VALUE;
	if (value) memcpy(value, answer, length);
	if (size_ret) *size_ret = length;
	return CL_SUCCESS;
}

_Noreturn void fake_die(const char *problem, const char *subject);

#endif
