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
	fake_fn *second_slots; // for each slot, the entry that the second table has instead, or NULL if it is the same
	int table_length;
	bool tagged[2], bare, second_table, same_table;
} platform_state;

// From handshake.c.

extern platform_state *fake_platforms[MAX_PLATFORMS];
extern cl_uint fake_platform_count;
// The name of a function that extension lookup must not return, or NULL.
extern const char *fake_withheld;

// Creates a platform's tables and objects, once its settings are known. place returns a permanent copy of a table.
void fake_lay_out(platform_state *state, const fake_fn *(*place)(const fake_fn *slots, int count));

cl_int CL_API_CALL fake_list_platforms(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms);
cl_int fake_list_devices(platform_state *state, cl_device_type type, cl_uint capacity, cl_device_id *devices, cl_uint *count_ret);

// Finds an extension function of one platform, or of any platform if only is NULL.
void *fake_look_up(const platform_state *only, const char *name);

// From standalone.c. In any other build a handle is its object's address.

#ifdef FAKE_STANDALONE
extern const fake_handles fake_numbering;
#define HANDLE_OF(object) fake_numbering.handle_of(object)
#define OBJECT_OF(handle) fake_numbering.object_of(handle)
#else
#define HANDLE_OF(object) ((void *)(object))
#define OBJECT_OF(handle) ((void *)(handle))
#endif

// From driver.c and driver_setup.c. The benchmarks' build has noop.c instead, which defines only fake_enter.

// Logs a stage, and acts on it.
void fake_enter(const char *stage, const uint64_t *args, int count);

// Adds a function to those that the platform's extension lookup returns.
void fake_offer(platform_state *state, const char *name, fake_fn address);

const char *CL_API_CALL fake_identify(void);

void *fake_context_platform(const cl_context_properties *properties);

// Carries out a call on the platform that owns subject, or else on the first.
void fake_serve(fake_call *call, const void *subject);

// From the file that harness.Driver.Behaviour names.

// Replaces some of a new platform's slots. Its settings, apart from the name, are applied afterwards.
void fake_override(platform_state *state);

#endif
