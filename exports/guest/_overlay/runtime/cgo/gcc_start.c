// What the C that cgo generates expects of the runtime.
#include <stdbool.h>
#include <stddef.h>

void crosscall2(void (*function)(void *), void *frame, int size, size_t context);
void guest_start(void *unused);

// Another library's constructor may call before ours has run. The system runs
// constructors one at a time, so this needs no lock.
size_t _cgo_wait_runtime_init_done(void)
{
	static bool started;
	if (__builtin_expect(started, true)) return 0;
	started = true;
	crosscall2(guest_start, NULL, 0, 0);
	return 0;
}

__attribute__((constructor)) static void start(void)
{
	_cgo_wait_runtime_init_done();
}

void _cgo_release_context(size_t context)
{
	(void)context;
}

// cgo compares two of these to learn how far the stack has moved. It never does.
char *_cgo_topofstack(void)
{
	return NULL;
}
