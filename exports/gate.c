#include <errno.h>

#include "clmux.h"

bool clmux_loaded, clmux_gate_open;

static uintptr_t loading_thread;

uintptr_t clmux_loading_thread(void)
{
	return CLMUX_ACQUIRE(loading_thread);
}

static cl_int load_in_go(void)
{
	clmux_call call;
	call.status = clmux_os_start_go();
	if (call.status == CL_SUCCESS && !clmux_os_enter_go(CLMUX_TASK_LOAD, &call)) call.status = CL_OUT_OF_HOST_MEMORY;
	if (call.status == CL_SUCCESS) {
		clmux_set_flag(&clmux_loaded);
		// ThreadSanitizer must see each thread find that flag set.
		CLMUX_RELEASE(clmux_gate_open, !CLMUX_HAS(__tsan_acquire));
	} else {
		CLMUX_RELEASE(loading_thread, 0); // A later call tries again.
	}
	return call.status;
}

// Waiters poll, since a lock held across a fork would stay held in the child.
// A driver or layer that calls back does not wait: it sees what is published so far.
static cl_int load_or_wait(const void *caller)
{
	const uintptr_t self = clmux_os_thread();
	const uint64_t arrived = clmux_os_now();
	while (!clmux_flag_is_set(&clmux_loaded)) {
		uintptr_t owner = 0;
		if (__atomic_compare_exchange_n(&loading_thread, &owner, self, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return load_in_go();
		if (owner == self || !clmux_os_may_wait(caller, clmux_os_now() - arrived)) break;
		clmux_os_nap();
	}
	return CL_SUCCESS;
}

cl_int clmux_load(const void *caller)
{
	const int host_errno = errno;
	clmux_os_prepare();
	const cl_int status = load_or_wait(caller);
	errno = host_errno;
	return status;
}

static void run_for_vendor(enum clmux_task task, clmux_call *call, const void *subject)
{
	call->vendor = clmux_vendor_of(subject)->index;
	clmux_os_enter_go(task, call);
}

void clmux_translate(clmux_call *call, const void *subject)
{
	// These stand where Go cannot be entered.
	call->value = 0;
	call->status = CL_INVALID_OPERATION;
	run_for_vendor(CLMUX_TASK_TRANSLATE, call, subject);
}

void clmux_answer(clmux_call *call, const void *subject)
{
	run_for_vendor(CLMUX_TASK_ANSWER, call, subject);
}
