// Releases the init lock when an exception, a longjmp or thread cancellation leaves the first call.
// musl gives no notice of a longjmp, and 32-bit Arm none of an exception. The lock then stays held.
#define _GNU_SOURCE
#include <pthread.h>
#include <unwind.h>

#include "clmux.h"

static void on_exception(void);

#ifdef __arm__

// On 32-bit Arm a personality routine must also unwind its frame, which it cannot do without linking libgcc_s.
// So after an exception, glibc's list still has the cleanup handler below, whose frame is gone.
static bool load_with_personality(void)
{
	return clmuxLoad();
}

#else

// on_unwind is this function's personality routine, so the unwinder calls it only for an exception that
// leaves clmuxLoad. A cleanup attribute would use the compiler's own routine, which needs libgcc_s.
static CLMUX_NOINLINE bool load_with_personality(void)
{
	__asm__(".cfi_personality 0x1B, on_unwind");
	const bool loaded = clmuxLoad();
	__asm__ volatile(""); // Prevents a tail call, which would remove this frame.
	return loaded;
}

__attribute__((used)) static _Unwind_Reason_Code on_unwind(int version, _Unwind_Action actions)
{
	(void)version;
	if (actions & _UA_CLEANUP_PHASE) on_exception();
	return _URC_CONTINUE_UNWIND;
}

#endif

#ifdef __GLIBC__

// glibc's longjmp and cancellation run the cleanup handlers that they pass, if those were pushed through this older interface.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *), void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

// The cleanup handler of the thread that holds the init lock. It lies on that thread's stack.
static struct _pthread_cleanup_buffer *pushed;

static void clean_up(void *host_cancel_state)
{
	// Cancellation is disabled during dlopen, which the jump may have left.
	pthread_setcancelstate(*(int *)host_cancel_state, NULL);
	clmux_unlock_init();
}

__attribute__((unused)) static void on_exception(void)
{
	_pthread_cleanup_pop(pushed, true);
}

bool clmux_os_try_loading(void)
{
	int host_cancel_state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_cancel_state);
	pthread_setcancelstate(host_cancel_state, NULL);
	// Push the handler before taking the lock, since a signal handler may longjmp out at any instruction.
	struct _pthread_cleanup_buffer buffer;
	_pthread_cleanup_push(&buffer, clean_up, &host_cancel_state);
	bool succeeded = true;
	if (clmux_try_lock_init()) {
		pushed = &buffer;
		succeeded = load_with_personality();
	}
	_pthread_cleanup_pop(&buffer, false);
	return succeeded;
}

bool clmux_os_exited_while_loading(uintptr_t thread)
{
	(void)thread;
	return false;
}

#else

__attribute__((unused)) static void on_exception(void)
{
	clmux_unlock_init();
}

// No cleanup handler is pushed here, since a longjmp would leave a dangling pointer to it in musl's list.
bool clmux_os_try_loading(void)
{
	return !clmux_try_lock_init() || load_with_personality();
}

// A thread's CPU clock ends with the thread.
bool clmux_os_exited_while_loading(uintptr_t thread)
{
	return clmux_os_cpu_time(thread) == 0;
}

#endif
