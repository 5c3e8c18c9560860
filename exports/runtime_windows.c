// Starts the Go runtime at the first call, and enters it.
#include "os_windows.h"

void clmuxRun(clmux_call *call); // The way into Go.

// The link wrapper, mk/link-windows, supplies these from go.o.
void clmux_go_start(void);
extern uint32_t clmux_go_os_init, clmux_go_net_init;

#define MIB ((size_t)1 << 20)
// Go's reservations with its threads' stacks, and the part that it commits.
#define RESERVED (sizeof(void *) == 8 ? 1024 * MIB : 48 * MIB)
#define COMMITTED (32 * MIB)

DWORD clmux_go_slot = TLS_OUT_OF_INDEXES;
bool clmux_go_is_starting;

static bool go_is_running;
// Holds 0 until Go has met the thread, and then 1 more than the thread's depth in Go.
static DWORD depth_slot;

// Go can use only the first 64 slots, and a large program may have none left by its first call.
__attribute__((constructor)) static void take_slot(void)
{
	clmux_go_slot = TlsAlloc();
}

__attribute__((destructor)) static void return_slot(void)
{
	if (!go_is_running && clmux_go_slot != TLS_OUT_OF_INDEXES) TlsFree(clmux_go_slot);
}

// Go expects no floating-point traps, and on 386 sets the x87 mode of each thread that enters.
static void run_in_own_float_mode(enum clmux_task task, clmux_call *call)
{
	static const uint32_t default_mode = 0x1F80;
	uint32_t host_mode;
	__asm__ volatile("stmxcsr %0\n\tldmxcsr %1" : "=m"(host_mode) : "m"(default_mode));
#ifdef __i386__
	char host_x87[28];
	__asm__ volatile("fnstenv %0" : "=m"(host_x87));
#endif
	call->task = task;
	clmuxRun(call);
#ifdef __i386__
	__asm__ volatile("fldenv %0" : : "m"(host_x87));
#endif
	__asm__ volatile("ldmxcsr %0" : : "m"(host_mode));
}

static void run(enum clmux_task task, clmux_call *call)
{
	const uintptr_t depth = (uintptr_t)TlsGetValue(depth_slot);
	// With no low slot Go keeps its state in this word, which is anyone's to use.
	void **const shared_word = &((NT_TIB *)NtCurrentTeb())->ArbitraryUserPointer;
	void *const host_word = *shared_word;
	const bool borrows = clmux_go_slot >= TLS_MINIMUM_AVAILABLE && depth <= 1;
	if (borrows) *shared_word = NULL;
	TlsSetValue(depth_slot, (void *)(depth ? depth + 1 : 2));
	if (!depth && task != CLMUX_TASK_ADOPT) run_in_own_float_mode(CLMUX_TASK_ADOPT, call);
	run_in_own_float_mode(task, call);
	TlsSetValue(depth_slot, (void *)(depth ? depth : 1));
	if (borrows) *shared_word = host_word;
}

// Go aborts when it cannot map its heap, so try first.
static bool has_room(void)
{
	void *room = VirtualAlloc(NULL, RESERVED, MEM_RESERVE, PAGE_NOACCESS);
	const bool committed = room && VirtualAlloc(room, COMMITTED, MEM_COMMIT, PAGE_READWRITE);
	if (room) VirtualFree(room, 0, MEM_RELEASE);
	return committed;
}

static cl_int refuse(const char *line)
{
	clmux_explain(line);
	return CL_OUT_OF_HOST_MEMORY;
}

static cl_int start_runtime(void)
{
	enum { INIT_DONE = 2 };
	// Go starts on a new thread, and Windows holds every new thread until the lock is free.
	if (clmux_holds_loader_lock()) return refuse("clmux: cannot start under the loader lock (from DllMain, or a DLL's static constructor or destructor); make the first call later\n");
	if (!has_room()) return refuse("clmux: cannot start: too little memory or address space for the Go runtime\n");
	depth_slot = TlsAlloc();
	if (depth_slot == TLS_OUT_OF_INDEXES) return refuse("clmux: cannot start: the process has no thread-local slot left\n");
	// Go's threads cannot be stopped, so their code must stay.
	HMODULE self;
	GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCWSTR)&depth_slot, &self);
	// x/sys links these packages. One would query the host's standard input, and the other start Winsock.
	clmux_go_os_init = clmux_go_net_init = INIT_DONE;
	clmux_go_is_starting = true;
	clmux_go_start();
	clmux_call call;
	run(CLMUX_TASK_ADOPT, &call); // This waits until Go is up.
	CLMUX_RELEASE(clmux_go_is_starting, false);
	CLMUX_RELEASE(go_is_running, true);
	return CL_SUCCESS;
}

cl_int clmux_os_start_go(void)
{
	const DWORD host_error = GetLastError();
	const cl_int status = go_is_running ? CL_SUCCESS : start_runtime();
	SetLastError(host_error);
	return status;
}

// Any task may need Go to start a thread, and at exit its threads are gone. Windows holds the loader lock then too.
bool clmux_os_enter_go(enum clmux_task task, clmux_call *call)
{
	if (!CLMUX_ACQUIRE(go_is_running)) return false;
	if (clmux_holds_loader_lock()) {
		if (task == CLMUX_TASK_TRANSLATE) clmux_explain("clmux: cannot translate a call under the loader lock (from DllMain, or at exit)\n");
		return false;
	}
	const DWORD host_error = GetLastError();
	if (task == CLMUX_TASK_LOAD) clmux_watch_loads(true);
	run(task, call);
	if (task == CLMUX_TASK_LOAD) clmux_watch_loads(false);
	SetLastError(host_error);
	return true;
}
