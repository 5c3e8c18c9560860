// Notices when the first call is left by an exception, a longjmp or cancellation.
#define _GNU_SOURCE
#include <pthread.h>

#include "clmux.h"

#ifdef __GLIBC__

#include <unwind.h>

// glibc's longjmp runs the handlers that it jumps over, if they were pushed in this older way.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *), void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

// The loading thread's.
static struct _pthread_cleanup_buffer *pushed;

static void on_jump(void *host_cancel_state)
{
	// It is disabled while a library's constructor runs.
	pthread_setcancelstate(*(int *)host_cancel_state, NULL);
	clmux_give_up_loading();
}

// on_unwind is the personality routine of load_with_personality, so only an unwind from inside
// the loading reaches it. The compiler's own routine, for cleanup attributes, would need libgcc_s.
#ifdef __arm__

static CLMUX_NOINLINE __attribute__((naked)) bool load_with_personality(void)
{
	__asm__(".personality on_unwind; .save {r4, lr}; push {r4, lr}; bl clmuxLoad; pop {r4, pc}");
}

// Here the routine must also pop its frame. Without libgcc_s, that means writing to libgcc's context.
typedef struct {
	uintptr_t flags, r0_to_r12[13], *sp, lr, pc;
} libgcc_context;

__attribute__((used)) static _Unwind_Reason_Code on_unwind(_Unwind_State state, void *exception, libgcc_context *context)
{
	(void)exception;
	const bool is_libgcc = context->pc - (uintptr_t)load_with_personality <= 8;
	if (!is_libgcc) return _URC_FAILURE;
	if ((state & _US_ACTION_MASK) == _US_UNWIND_FRAME_STARTING) _pthread_cleanup_pop(pushed, true);
	context->pc = context->sp[1];
	context->sp += 2;
	return _URC_CONTINUE_UNWIND;
}

#else

static CLMUX_NOINLINE bool load_with_personality(void)
{
	__asm__(".cfi_personality 0x1B, on_unwind");
	const bool loaded = clmuxLoad();
	__asm__ volatile(""); // No tail call.
	return loaded;
}

__attribute__((used)) static _Unwind_Reason_Code on_unwind(int version, _Unwind_Action actions)
{
	(void)version;
	if (actions & _UA_CLEANUP_PHASE) _pthread_cleanup_pop(pushed, true);
	return _URC_CONTINUE_UNWIND;
}

#endif

bool clmux_os_try_loading(void)
{
	int host_cancel_state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_cancel_state);
	pthread_setcancelstate(host_cancel_state, NULL);
	// This comes first, since a signal handler may jump out at any instruction while we have the claim.
	struct _pthread_cleanup_buffer buffer;
	_pthread_cleanup_push(&buffer, on_jump, &host_cancel_state);
	bool succeeded = true;
	if (clmux_claim_loading()) {
		pushed = &buffer;
		succeeded = load_with_personality();
	}
	_pthread_cleanup_pop(&buffer, false);
	return succeeded;
}

bool clmux_os_abandoned_loading(uintptr_t thread)
{
	(void)thread;
	return false;
}

#else

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

// musl tells nobody of a longjmp. So the first call marks its own frame, and has
// been left if the mark is gone, or lies below a later call on the same stack.
enum { MARK = 0x636C6D78, MARK_WORDS = 128 };
static const volatile uint32_t *mark;

bool clmux_os_try_loading(void)
{
	volatile uint32_t words[MARK_WORDS];
	for (int i = 0; i < MARK_WORDS; i++) words[i] = MARK;
	if (!clmux_claim_loading()) return true;
	CLMUX_RELEASE(mark, words);
	const bool loaded = clmuxLoad();
	CLMUX_RELEASE(mark, NULL);
	return loaded;
}

// The kernel compares, since that stack may be unmapped at any moment.
static bool is_gone(const volatile uint32_t *words)
{
	enum { COMPARE_AND_REQUEUE_PRIVATE = 132 };
	for (int i = 0; i < MARK_WORDS; i++) {
		if (syscall(SYS_futex, &words[i], COMPARE_AND_REQUEUE_PRIVATE, 0, 0, &words[i], MARK) < 0) return errno == EAGAIN || errno == EFAULT;
	}
	return false;
}

bool clmux_os_abandoned_loading(uintptr_t thread)
{
	const volatile uint32_t *words = CLMUX_ACQUIRE(mark);
	if (!words) return false;
	stack_t signal_stack;
	sigaltstack(NULL, &signal_stack);
	const bool is_below = thread == clmux_os_thread() && (uintptr_t)words < (uintptr_t)&words && !(signal_stack.ss_flags & SS_ONSTACK);
	// Of the threads that find it left, the one that clears the mark loads next.
	return (is_below || !clmux_os_cpu_time(thread) || is_gone(words)) &&
	       __atomic_compare_exchange_n(&mark, &words, NULL, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

#endif
