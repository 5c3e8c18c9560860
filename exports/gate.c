#include <errno.h>

#include "clmux.h"

#define SECOND ((uint64_t)1000000000)

bool clmux_gate_open;

static bool loaded;
// The thread that loads, or loaded, the drivers; 0 before that.
static uintptr_t loading_thread, loading_process;

bool clmux_take_turn(uintptr_t from)
{
	return __atomic_compare_exchange_n(&loading_thread, &from, clmux_os_thread(), false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

bool clmux_load_drivers(void)
{
	if (!clmuxLoad()) return false;
	clmux_set_flag(&loaded);
	// ThreadSanitizer must see each thread find that flag set.
	CLMUX_RELEASE(clmux_gate_open, !CLMUX_HAS(__tsan_acquire));
	return true;
}

void clmux_give_up_loading(void)
{
	uintptr_t self = clmux_os_thread();
	__atomic_compare_exchange_n(&loading_thread, &self, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

bool clmux_wait_while_busy(uintptr_t thread, const bool *done)
{
	const uint64_t began = clmux_os_now();
	uint64_t last_busy = began, used = 0;
	for (uint64_t now = began; now - last_busy < SECOND && now - began < 10 * SECOND; now = clmux_os_now()) {
		if (clmux_flag_is_set(done)) return true;
		clmux_os_nap();
		const uint64_t used_before = used;
		if ((used = clmux_os_thread_time(thread)) != used_before) last_busy = now;
	}
	return clmux_flag_is_set(done);
}

// Waiters poll, since a lock held across a fork would stay held in the child.
// A call that cannot wait sees what is published so far.
static cl_int load_or_wait(const void *caller)
{
	const uintptr_t self = clmux_os_thread(), process = clmux_os_process();
	const uint64_t arrived = clmux_os_now();
	while (!clmux_flag_is_set(&loaded)) {
		uintptr_t owner = CLMUX_ACQUIRE(loading_thread);
		// A child forked during the first call may have half a driver, or half a lock of the dynamic linker's.
		if (owner && CLMUX_ACQUIRE(loading_process) != process) break;
		if (!owner || clmux_os_loading_was_left(owner)) {
			CLMUX_RELEASE(loading_process, process);
			if (clmux_flag_is_set(&loaded)) break;
			if (clmux_os_try_loading(owner)) continue;
			clmux_give_up_loading();
			return CL_OUT_OF_HOST_MEMORY;
		}
		// This is a driver, a layer or a signal handler, inside the first call.
		if (owner == self) break;
		if (clmux_os_blocks_loading()) {
			clmuxExplainNoWait();
			break;
		}
		// A driver that is being loaded may be waiting for a thread of its own, which calls us.
		const bool is_late = clmux_os_now() - arrived > SECOND / 10;
		if (is_late && clmux_os_is_newcomer(caller) && !clmux_wait_while_busy(owner, &loaded) && CLMUX_ACQUIRE(loading_thread) == owner) break;
		clmux_os_nap();
	}
	return CL_SUCCESS;
}

cl_int clmux_load(const void *caller)
{
	if (clmux_flag_is_set(&loaded)) return CL_SUCCESS;
	const int host_errno = errno;
	const cl_int status = load_or_wait(caller);
	errno = host_errno;
	return status;
}
