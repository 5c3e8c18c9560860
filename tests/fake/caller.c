// Calls every function on every platform, all of which must be fakes, and
// prints "PLATFORM <tab> FUNCTION <tab> OUTCOME". harness.Sweep lists the outcomes.
//
// Arguments change the calls:
//   warm        each function is first called on every platform, so that the calls take the fast path
//   null        NULL is passed for the handle that decides the driver
//   no-errcode  NULL is passed for errcode_ret
//   fork        they are made in a child forked after the platforms were listed
//   misroute    an object of the first platform has the last one's table, to test the sweep
#include "caller.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifndef _WIN32
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void continue_in_a_child(void)
{
	int status;
	pid_t child = fork();
	if (child != 0) exit(child < 0 || waitpid(child, &status, 0) != child || status != 0);
}
#endif

enum { MAX_PLATFORMS = 256, BUFFER_WORDS = 64, UNWRITTEN = 12345 };

static fake_platform *platforms[MAX_PLATFORMS];
static fake_recorder recorders[MAX_PLATFORMS];
static cl_uint platform_count;
static bool null_subject, no_errcode;
static cl_int errcode;
static const fake_handles *numbering; // NULL unless the fake is standalone

static uintptr_t handle_of(const void *object) { return (uintptr_t)(numbering ? numbering->handle_of(object) : object); }

// Arguments differ from each other, use their type's whole width, and can be dereferenced safely.
static uint64_t make_argument(const sweep_function *function, int index, fake_platform *platform, bool is_warming)
{
	static uintptr_t buffers[CLMUX_MAX_PARAMS][BUFFER_WORDS];
	uintptr_t *buffer = memset(buffers[index], 0, sizeof buffers[index]);
	const uint64_t pattern = 0x8172635495867700u + 0x0000010000010000u * function->slot + index;
	const bool null = null_subject && !is_warming && index == function->subject;
	switch (function->kinds[index]) {
	case 'P': return null ? 0 : handle_of(platform);
	case 'h': return null ? 0 : handle_of(&platform->objects[index]);
	case 'e': return no_errcode ? 0 : (uintptr_t)&errcode;
	case 'n': return index + 1;
	case 'i': return (uint32_t)pattern;
	case 'w': return (uintptr_t)pattern;
	case 'q': return pattern;
	case 's': strcpy((char *)buffer, "sweep"); break;
	case 'c':
		buffer[0] = CL_CONTEXT_PLATFORM;
		buffer[1] = null ? 0 : handle_of(platform);
		break;
	case 'l':
		for (int i = 0; i < BUFFER_WORDS && !null; i++) buffer[i] = handle_of(&platform->objects[index]);
		break;
	}
	return (uintptr_t)buffer;
}

static const char *name_of_slot(int slot)
{
	for (const sweep_function *function = sweep_functions; function->name; function++)
		if (function->slot == slot) return function->name;
	return "another function";
}

static void print_arrival(const sweep_function *function, const uint64_t *args, const fake_call *result, bool has_status, const fake_recorder *recorder)
{
	const fake_call *seen = &recorder->first;
	if (seen->slot != function->slot) {
		printf("diverted to %s", name_of_slot(seen->slot));
		return;
	}
	for (int i = 0; function->kinds[i]; i++) {
		if (seen->args[i] == args[i]) continue;
		printf("garbled argument %d", i);
		return;
	}
	if (has_status && result->status != seen->status) printf("garbled status %d", result->status);
	else if (function->returns == SWEEP_POINTER && result->value != seen->value) printf("garbled result");
	else printf("intact");
}

static void print_outcome(const sweep_function *function, const uint64_t *args, const fake_call *result, bool has_status, cl_uint owner)
{
	for (cl_uint i = 0; i < platform_count; i++) {
		if (i == owner || !recorders[i].calls) continue;
		printf("reached %s", platforms[i]->name);
		return;
	}
	if (recorders[owner].calls) print_arrival(function, args, result, has_status, &recorders[owner]);
	else if (result->value) printf("garbled result");
	else if (has_status) printf("returned %d", result->status);
	else printf("returned nothing");
}

static void sweep_one(const sweep_function *function, cl_uint owner, bool is_warming)
{
	fake_fn address = function->exported;
	if (!address) address = (fake_fn)clGetExtensionFunctionAddressForPlatform((cl_platform_id)handle_of(platforms[owner]), function->name);
	// Flushed first, so that a crash shows which call it was.
	printf("calling %s\n", function->name);
	fflush(stdout);

	uint64_t args[CLMUX_MAX_PARAMS];
	for (int i = 0; function->kinds[i]; i++) args[i] = make_argument(function, i, platforms[owner], is_warming);
	fake_call result = {0};
	errcode = UNWRITTEN;
	memset(recorders, 0, sizeof recorders);
	for (cl_uint i = 0; i < platform_count; i++) platforms[i]->recorder = &recorders[i];
	if (address) function->call(address, args, &result);
	for (cl_uint i = 0; i < platform_count; i++) platforms[i]->recorder = NULL;
	if (is_warming) return;

	const bool has_errcode = strchr(function->kinds, 'e') && !no_errcode;
	if (has_errcode) result.status = errcode;
	printf("%s\t%s\t", platforms[owner]->name, function->name);
	if (address) print_outcome(function, args, &result, has_errcode || function->returns == SWEEP_STATUS, owner);
	else printf("not offered");
	printf("\n");
}

static bool asked(char **argv, const char *mode)
{
	while (*++argv)
		if (!strcmp(*argv, mode)) return true;
	return false;
}

int main(int argc, char **argv)
{
	(void)argc;
	null_subject = asked(argv, "null");
	no_errcode = asked(argv, "no-errcode");
	cl_int status = clGetPlatformIDs(MAX_PLATFORMS, (cl_platform_id *)platforms, &platform_count);
	if (status != CL_SUCCESS || platform_count > MAX_PLATFORMS) {
		fprintf(stderr, "clGetPlatformIDs gave %d and %u platforms\n", status, platform_count);
		return 1;
	}
	numbering = clGetExtensionFunctionAddress("fake_handles");
	for (cl_uint i = 0; numbering && i < platform_count; i++) platforms[i] = numbering->object_of(platforms[i]);
#ifndef _WIN32
	if (asked(argv, "fork")) continue_in_a_child();
#endif
	if (asked(argv, "misroute")) platforms[0]->objects[0].dispatch = platforms[platform_count - 1]->self.dispatch;
	// Alternate between platforms, so that a result cached from one call would be wrong for the next.
	for (const sweep_function *function = sweep_functions; function->name; function++) {
		for (cl_uint i = 0; i < platform_count && asked(argv, "warm"); i++) sweep_one(function, i, true);
		for (cl_uint i = 0; i < platform_count; i++) sweep_one(function, i, false);
	}
	return 0;
}
