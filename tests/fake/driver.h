// The fake driver's state. harness.Driver documents each setting.
#ifndef FAKE_DRIVER_H
#define FAKE_DRIVER_H

#include "support.h"

enum { MAX_PLATFORMS = 64, MAX_DEVICES = 16 };

typedef struct fake_info {
	struct fake_info *next;
	cl_uint name;
	size_t size;
	unsigned char bytes[];
} fake_info;

typedef struct fake_extension {
	struct fake_extension *next;
	const char *name;
	fake_fn address;
} fake_extension;

typedef struct {
	fake_object self;
	cl_device_type type;
	fake_info *info;
} fake_device;

typedef struct {
	fake_platform public;
	fake_info *info;
	fake_extension *extensions;
	fake_device devices[MAX_DEVICES];
	cl_uint device_count;
	// The devices of the context made last.
	cl_device_id context_devices[MAX_DEVICES];
	cl_uint context_device_count;
	fake_fn slots[CLMUX_SLOTS];
	fake_fn second_slots[CLMUX_SLOTS]; // where the second table differs
	int table_length;
	bool tagged[2], bare, second_table, same_table;
} platform_state;

extern platform_state *fake_platforms[MAX_PLATFORMS];
extern cl_uint fake_platform_count;

// Whether look-up must not offer the function.
bool fake_is_withheld(const char *name);

const char *CL_API_CALL fake_identify(void);

void *fake_context_platform(const cl_context_properties *properties);

// Carries out a call on the platform that owns subject, or else on the first.
void fake_serve(fake_call *call, const void *subject);

#endif
