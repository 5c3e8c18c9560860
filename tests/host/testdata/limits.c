// Hosts that leave no room for a thread, or for much memory.
#include "host.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { MIB = 1 << 20, NOBODY = 65534 };

static void set_limit(int resource, rlim_t amount)
{
	CHECK_OK(setrlimit(resource, &(struct rlimit){amount, amount}));
}

static void little_address_space(void)
{
	needs_a_real_kernel();
	set_limit(RLIMIT_AS, address_space() + MIB);
	every_kind_of_call();
}

static void little_data(void)
{
	needs_a_real_kernel();
	set_limit(RLIMIT_DATA, 2 * MIB);
	every_kind_of_call();
}

// Limits on threads and on locked memory do not hold for root.
static void give_up_root(void)
{
	if (getuid() == 0) CHECK_OK(setresuid(NOBODY, NOBODY, NOBODY));
}

static void no_new_processes(void)
{
	needs_a_real_kernel();
	give_up_root();
	set_limit(RLIMIT_NPROC, 0);
	CHECK(fork() < 0);
	every_kind_of_call();
}

static void memory_locked_before(void)
{
	needs_a_real_kernel();
	set_limit(RLIMIT_MEMLOCK, address_space() + MIB);
	give_up_root();
	CHECK_OK(mlockall(MCL_CURRENT | MCL_FUTURE));
	every_kind_of_call();
}

static void memory_locked_after(void)
{
	needs_a_real_kernel();
	set_limit(RLIMIT_MEMLOCK, address_space() + MIB);
	give_up_root();
	every_kind_of_call();
	CHECK_OK(mlockall(MCL_CURRENT | MCL_FUTURE));
	every_kind_of_call();
}

static void clone_forbidden_before(void)
{
	needs_a_real_kernel();
	// musl's compiler has no kernel headers, so this is seccomp's ABI by number.
	enum { LOAD_WORD = 0x20, JUMP_IF_EQUAL = 0x15, RETURN = 0x06, MODE_FILTER = 2, CLONE3 = 435 };
	const struct {
		uint16_t code;
		uint8_t if_true, if_false;
		uint32_t operand;
	} rules[] = {
		{LOAD_WORD, 0, 0, 0}, // the call's number
		{JUMP_IF_EQUAL, 2, 0, SYS_clone},
		{JUMP_IF_EQUAL, 1, 0, CLONE3},
		{RETURN, 0, 0, 0x7FFF0000}, // allow it
		{RETURN, 0, 0, 0x80000000}, // kill the process
	};
	const struct {
		uint16_t length;
		const void *rules;
	} filter = {sizeof rules / sizeof *rules, rules};
	CHECK_OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK_OK(prctl(PR_SET_SECCOMP, MODE_FILTER, &filter));
	for (int i = 0; i < 100; i++) every_kind_of_call();
}

static void clone_forbidden_after(void)
{
	every_kind_of_call();
	clone_forbidden_before();
}

static void unshare_after(void)
{
	needs_a_real_kernel();
	every_kind_of_call();
	// This needs no privilege, and succeeds only in a process with one thread.
	CHECK_OK(unshare(CLONE_THREAD | CLONE_SIGHAND | CLONE_VM));
	// A container may forbid the namespace itself, but EINVAL would mean that there is a second thread.
	CHECK(unshare(CLONE_NEWUSER) == 0 || errno != EINVAL);
	every_kind_of_call();
}

// Capabilities are per thread, so libc aborts if setgid succeeds on one thread and fails on another.
static void root_dropped_keeping_capabilities(void)
{
	needs_a_real_kernel();
	needs_root();
	every_kind_of_call();
	CHECK_OK(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0));
	give_up_root();
	enum { VERSION_3 = 0x20080522, MAY_SET_GID = 1 << 6 };
	uint32_t header[2] = {VERSION_3, 0}, effective_and_permitted[6] = {MAY_SET_GID, MAY_SET_GID};
	CHECK_OK(syscall(SYS_capset, header, effective_and_permitted));
	CHECK_OK(setgid(NOBODY));
	every_kind_of_call();
}

MAIN(SCENARIO(little_address_space), SCENARIO(little_data), SCENARIO(no_new_processes), SCENARIO(memory_locked_before),
     SCENARIO(memory_locked_after), SCENARIO(clone_forbidden_before), SCENARIO(clone_forbidden_after), SCENARIO(unshare_after),
     SCENARIO(root_dropped_keeping_capabilities))
