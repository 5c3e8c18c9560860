// Builds the fake driver's platforms, devices and tables from its .conf file.
#include "driver.h"

#include <stdlib.h>
#include <string.h>

#if UINTPTR_MAX > UINT32_MAX
#define ICD2_TAG ((fake_fn)0x4F50454E434C3331)
#else
#define ICD2_TAG ((fake_fn)0x434C3331)
#endif

platform_state *fake_platforms[MAX_PLATFORMS];
cl_uint fake_platform_count;

static const char *withheld = "";
static platform_state *current;
static fake_info **described; // the answers of the platform or device named last

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);
	if (!memory) fake_die("out of", "memory");
	return memory;
}

static void add_platform(const char *name)
{
	current = fake_platforms[fake_platform_count++] = allocate(sizeof *current);
	current->public.name = name;
	current->table_length = CLMUX_SLOTS;
	for (int slot = 0; slot < CLMUX_SLOTS; slot++) current->slots[slot] = fake_functions[slot].address;
	described = &current->info;
}

static void add_device(const char *type)
{
	fake_device *device = &current->devices[current->device_count++];
	device->type = strtoul(type, NULL, 0);
	described = &device->info;
}

static void add_info(char *name)
{
	const char *hex = fake_split(name);
	fake_info *info = allocate(sizeof *info + strlen(hex) / 2);
	info->name = strtoul(name, NULL, 0);
	for (; *hex; hex += 2) info->bytes[info->size++] = strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
	info->next = *described;
	*described = info;
}

static void add_extension(char *name)
{
	const char *slot = fake_split(name);
	fake_extension *extension = allocate(sizeof *extension);
	*extension = (fake_extension){current->extensions, name, *slot ? fake_functions[fake_slot_named(slot)].address : (fake_fn)fake_identify};
	current->extensions = extension;
}

static void replace_slot(char *name)
{
	static char data[] = "not code";
	const char *with = fake_split(name);
	fake_fn *slot = &current->slots[fake_slot_named(name)];
	if (!strcmp(with, "null")) *slot = NULL;
	else if (!strcmp(with, "data")) *slot = (fake_fn)(void *)data;
	else if (!strcmp(with, "junk")) *slot = (fake_fn)(uintptr_t)0x1234;
	else if (!strcmp(with, "loader")) *slot = fake_loader_function(name);
	else if (!strcmp(with, "global")) *slot = fake_global_function(name);
	else if (!strcmp(with, "loader-in-second")) current->second_slots[fake_slot_named(name)] = fake_loader_function(name);
	else *slot = fake_functions[fake_slot_named(with)].address;
}

// Lays out the platform named last, once all its settings are known.
static void finish_platform(void)
{
	fake_fn slots[CLMUX_SLOTS] = {0};
	if (!current->bare) memcpy(slots, current->slots, sizeof slots);
	if (current->tagged[0]) slots[CLMUX_clGetPlatformIDs] = ICD2_TAG;
	if (current->tagged[1]) slots[CLMUX_clUnloadCompiler] = ICD2_TAG;

	fake_object object = {.platform = &current->public};
	object.dispatch = current->same_table ? fake_platforms[0]->public.self.dispatch : fake_guarded_table(slots, current->table_length);
	current->public.self = object;
	for (int slot = 0; slot < CLMUX_SLOTS; slot++) {
		if (current->second_slots[slot]) slots[slot] = current->second_slots[slot];
	}
	if (current->second_table) object.dispatch = fake_guarded_table(slots, current->table_length);
	for (int i = 0; i < CLMUX_MAX_PARAMS; i++) current->public.objects[i] = object;
	for (int i = 0; i < MAX_DEVICES; i++) current->devices[i].self = object;
}

static bool set(const char *key, char *value)
{
	if (!strcmp(key, "withhold")) withheld = value;
	else if (!strcmp(key, "platform") && fake_platform_count < MAX_PLATFORMS) add_platform(value);
	else if (!current) return false;
	else if (!strcmp(key, "device") && current->device_count < MAX_DEVICES) add_device(value);
	else if (!strcmp(key, "info")) add_info(value);
	else if (!strcmp(key, "function")) add_extension(value);
	else if (!strcmp(key, "slot")) replace_slot(value);
	else if (!strcmp(key, "length") && atoi(value) <= CLMUX_SLOTS) current->table_length = atoi(value);
	else if (!strcmp(key, "tag")) current->tagged[!strcmp(value, "second")] = true;
	else if (!strcmp(key, "bare")) current->bare = true;
	else if (!strcmp(key, "second-table")) current->second_table = true;
	else if (!strcmp(key, "same-table")) current->same_table = true;
	else if (!strcmp(key, "end")) finish_platform();
	else return false;
	return true;
}

bool fake_is_withheld(const char *name) { return !strcmp(name, withheld); }

__attribute__((constructor)) static void load(void) { fake_configure(set); }
