// For 32-bit Windows. Calls every function on every platform, and prints
// "PLATFORM FUNCTION" for each that does not pop exactly its arguments. With
// the argument "direct" it calls the drivers' own tables, past the loader.
#include "caller.h"
#include "check.h"

// Pushes count words, calls function, and returns the bytes that it popped.
int measure(fake_fn function, const uintptr_t *words, int count);
__asm__("_measure:\n"
	"	push %ebp\n	mov %esp, %ebp\n	push %esi\n"
	"	mov 12(%ebp), %edx\n	mov 16(%ebp), %ecx\n"
	"1:	push -4(%edx,%ecx,4)\n	loop 1b\n"
	"	mov %esp, %esi\n	call *8(%ebp)\n"
	"	mov %esp, %eax\n	sub %esi, %eax\n"
	"	mov -4(%ebp), %esi\n	leave\n	ret\n");

static void check_function(const sweep_function *function, fake_platform *platform, int direct)
{
	const uintptr_t properties[] = {CL_CONTEXT_PLATFORM, (uintptr_t)platform, 0}, list[] = {(uintptr_t)platform};
	uintptr_t words[2 * CLMUX_MAX_PARAMS], scratch[64] = {0};
	int count = 0;
	for (const char *kind = function->kinds; *kind; kind++) {
		words[count++] = strchr("Ph", *kind) ? list[0] : *kind == 'c' ? (uintptr_t)properties : *kind == 'l' ? (uintptr_t)list : *kind == 'n' ? 1 : (uintptr_t)scratch;
		if (*kind == 'q') words[count++] = 0;
	}
	fake_fn address = direct ? platform->self.dispatch[function->slot] : function->exported;
	if (!address) address = (fake_fn)clGetExtensionFunctionAddressForPlatform((cl_platform_id)platform, function->name);
	fake_recorder recorder = {0};
	platform->recorder = &recorder;
	if (measure(address, words, count) != 4 * count) printf("%s %s\n", platform->name, function->name);
	platform->recorder = NULL;
	CHECK_EQUAL(recorder.calls, 1);
}

int main(int argc, char **argv)
{
	fake_platform *platforms[8];
	cl_uint count;
	CHECK_OK(clGetPlatformIDs(8, (cl_platform_id *)platforms, &count));
	const int direct = argc > 1 && !strcmp(argv[1], "direct");
	// By the last round each function is known, and takes the fast path.
	for (int round = 0; round < (direct ? 1 : 3); round++) {
		for (const sweep_function *function = sweep_functions; function->name; function++) {
			for (cl_uint i = 0; i < count; i++) check_function(function, platforms[i], direct);
		}
	}
	return 0;
}
