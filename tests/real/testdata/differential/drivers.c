// What is left out for each driver, because it crashes, hangs or varies there even without tracing.
// A name is that of an operation in walk.c, or one that an operation passes to may.
#include "differential.h"

#define INTEL_CPU "Intel(R) OpenCL OpenCL" // The names of its GPU platforms go on with other words.

static const struct {
	const char *driver; // part of the platform's name and version
	const char *name;
} omissions[] = {
	{"PoCL", "launch_null_kernel"},              // crashes
	{"PoCL", "failed_link"},                     // it releases the program that it gave to the callback
	{"PoCL 3", "callback_on_failed_command"},    // never called
	{"rusticl", "callback_on_failed_command"},   // never called
	{"rusticl", "query_in_callback"},            // deadlocks, since the event is locked
	{"rusticl", "finish_flushed_queue"},         // clFinish waits only for commands that were not yet flushed
	{"rusticl", "share_queue"},                  // so another thread's flush cuts a wait short
	{"rusticl", "link_twice"},                   // hangs
	{"Clover", "callback_on_failed_command"},    // never called
	{"Clover", "share_queue"},                   // crashes now and then
	{"Clover", "poll_without_queue"},            // a command that was gated at its last flush stays queued
	{"Clover", "release_while_gated"},           // a launch keeps no reference to its kernel or buffers
	{"Oclgrind", "run_threads"},                 // it is not thread-safe
	{"Oclgrind", "flush_while_gated"},           // a flush waits for the commands
	{"Oclgrind", "callback_on_ended_command"},   // never called
	{"Oclgrind", "failed_build"},                // it reads the program after the callback has released it
	{"Oclgrind", "link_twice"},                  // ends the process
	{"Oclgrind", "launch_null_kernel"},          // crashes
	{"Oclgrind", "missing_wait_list"},           // crashes
	{"Oclgrind", "null_in_wait_list"},           // crashes
	{INTEL_CPU, "null_in_wait_list"},            // it frees the command, and may still run it
	{INTEL_CPU, "release_out_of_order_queue"},   // deadlocks if its own thread drops the last reference
	{INTEL_CPU, "context_destructor"},           // those queues would keep their context
	{INTEL_CPU, "fail_out_of_order"},            // the next clFinish crashes or hangs
};

static const char *left_out[64];
static unsigned left_out_count;

void leave_out(const char *name)
{
	if (left_out_count == LENGTH(left_out)) abort();
	left_out[left_out_count++] = name;
}

void leave_out_for_driver(void)
{
	char name[256] = "", version[256] = "", driver[sizeof name + sizeof version];
	CALL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
	CALL(clGetPlatformInfo, platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
	snprintf(driver, sizeof driver, "%s %s", name, version);
	say("driver %s", driver);
	for (unsigned i = 0; i < LENGTH(omissions); i++)
		if (strstr(driver, omissions[i].driver)) leave_out(omissions[i].name);
}

bool may(const char *name)
{
	for (unsigned i = 0; i < left_out_count; i++)
		if (!strcmp(left_out[i], name)) return false;
	return true;
}
