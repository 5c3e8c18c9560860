// The handles of the fake driver's build without cl_khr_icd. They are numbers at both ends of the address space, so a
// loader that dereferences one crashes.
#include "driver.h"

enum { PER_PLATFORM = 1 + CLMUX_MAX_PARAMS + MAX_DEVICES };

static void *numbered(uintptr_t number)
{
	if (number / PER_PLATFORM >= fake_platform_count) return NULL;
	platform_state *state = fake_platforms[number / PER_PLATFORM];
	number %= PER_PLATFORM;
	if (number == 0) return state;
	return number <= CLMUX_MAX_PARAMS ? (void *)&state->public.objects[number - 1] : (void *)&state->devices[number - 1 - CLMUX_MAX_PARAMS];
}

// The handles go 1, -1, 2, -2 and so on.
static void *object_of(const void *handle)
{
	const intptr_t value = (intptr_t)handle;
	return value == 0 ? NULL : numbered(value > 0 ? 2 * (uintptr_t)value - 2 : 2 * -(uintptr_t)value - 1);
}

static void *handle_of(const void *object)
{
	for (intptr_t number = 0; numbered(number); number++)
		if (numbered(number) == object) return (void *)(number % 2 ? -(number + 1) / 2 : number / 2 + 1);
	return NULL;
}

const fake_handles fake_numbering = {object_of, handle_of};
