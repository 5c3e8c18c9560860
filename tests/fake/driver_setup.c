// Builds the fake driver's platforms, devices and tables from its .conf file.
#include "driver.h"

#include <stdlib.h>

static platform_state *current;
static fake_info **described; // the query answers of the most recent platform or device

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
	current->second_slots = allocate(sizeof current->slots);
	memcpy(current->slots, fake_functions, sizeof fake_functions);
#ifdef FAKE_OVERRIDE
	fake_override(current);
#endif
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

void fake_offer(platform_state *state, const char *name, fake_fn address)
{
	fake_extension *extension = allocate(sizeof *extension);
	*extension = (fake_extension){state->extensions, name, address};
	state->extensions = extension;
}

static void add_extension(char *name)
{
	const char *slot = fake_split(name);
	fake_offer(current, name, *slot ? fake_functions[fake_slot_named(slot)] : (fake_fn)fake_identify);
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
	else *slot = fake_functions[fake_slot_named(with)];
}

static bool set(const char *key, char *value)
{
	if (!strcmp(key, "withhold")) fake_withheld = value;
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
	else if (!strcmp(key, "end")) fake_lay_out(current, fake_guarded_table);
	else return false;
	return true;
}

__attribute__((constructor)) static void load(void) { fake_configure(set); }
