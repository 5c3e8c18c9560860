// A host that links OpenCL.dll.
#include "host.h"

#include <winternl.h>

static DWORD WINAPI call_on_thread(void *unused)
{
	(void)unused;
	every_kind_of_call();
	return 0;
}

static LONG WINAPI on_crash(EXCEPTION_POINTERS *exception)
{
	printf("the host caught %lx\n", exception->ExceptionRecord->ExceptionCode);
	fflush(stdout);
	ExitProcess(0);
}

static void state(void)
{
	const BYTE *process_flags = (const BYTE *)NtCurrentTeb()->ProcessEnvironmentBlock + 3, flags = *process_flags;
	wchar_t *environment = GetEnvironmentStringsW();
	SetErrorMode(0);
	SetUnhandledExceptionFilter(on_crash);
	SetLastError(12345);
	every_kind_of_call();
	CHECK_EQUAL(GetLastError(), 12345);
	CHECK_EQUAL(GetErrorMode(), 0);
	CHECK_EQUAL(GetThreadErrorMode(), 0);
	CHECK(SetUnhandledExceptionFilter(NULL) == on_crash);
	CHECK_EQUAL(*process_flags, flags);
	CHECK(!GetModuleHandleW(L"ws2_32.dll") && !GetModuleHandleW(L"winmm.dll") && !GetModuleHandleW(L"powrprof.dll"));
	for (const wchar_t *before = environment, *after = GetEnvironmentStringsW(); *before || *after; before += wcslen(before) + 1, after += wcslen(after) + 1) {
		CHECK(!wcscmp(before, after));
	}
}

#ifdef __aarch64__
// Rounding toward zero, flushing to zero and default NaNs.
static void float_mode(void)
{
	const uint64_t control = 0x03C00000;
	uint64_t control_after;
	start_the_display(); // Wine resets the mode there.
	__asm__ volatile("msr fpcr, %0" : : "r"(control));
	every_kind_of_call();
	__asm__ volatile("mrs %0, fpcr" : "=r"(control_after));
	CHECK_EQUAL(control_after, control);
}
#else
// Traps on and rounding toward zero, with the x87 at the single precision that Direct3D 9 leaves.
static void float_mode(void)
{
	const uint16_t x87 = 0x0C72;
	const uint32_t sse = 0x7900, flags = 0x3F;
	uint16_t x87_after;
	uint32_t sse_after;
	__asm__ volatile("fnclex\n\tfldcw %0\n\tldmxcsr %1" : : "m"(x87), "m"(sse));
	every_kind_of_call();
	__asm__ volatile("fstcw %0\n\tstmxcsr %1" : "=m"(x87_after), "=m"(sse_after));
	CHECK_EQUAL(x87_after, x87);
	CHECK_EQUAL(sse_after & ~flags, sse);
}
#endif

static void crash(void)
{
	SetUnhandledExceptionFilter(on_crash);
	every_kind_of_call();
	*(volatile int *)GetProcAddress(NULL, "absent") = 1;
}

// With no debugger, a debug string is an exception that the process itself may see.
static LONG WINAPI on_debug_string(EXCEPTION_POINTERS *exception)
{
	const EXCEPTION_RECORD *record = exception->ExceptionRecord;
	if (record->ExceptionCode == DBG_PRINTEXCEPTION_C) printf("debugger %s", (const char *)record->ExceptionInformation[1]);
	return EXCEPTION_CONTINUE_SEARCH;
}

static void no_stderr(void)
{
	SetStdHandle(STD_ERROR_HANDLE, NULL);
	AddVectoredExceptionHandler(1, on_debug_string);
	every_kind_of_call();
}

static DWORD WINAPI call_often(void *unused)
{
	for (int i = 0; i < 20; i++) call_on_thread(unused);
	return 0;
}

static void threads(void)
{
	run_threads(16, 0, call_often);
}

// The argument is the number of calls.
static void growth(void)
{
	every_kind_of_call();
	const cl_device_id device = first_device();
	const int64_t before = count_memory(MEM_COMMIT);
	for (int left = atoi(arguments[0]); left > 0; left--) translated_call(device);
	CHECK_EQUAL(count_memory(MEM_COMMIT) - before, 0);
}

static void check_thread_block(const char *stage, const uint64_t *args)
{
	(void)args;
	// Windows itself borrows this word while it maps a library.
	CHECK(!strcmp(stage, "load") || ((NT_TIB *)NtCurrentTeb())->ArbitraryUserPointer == &arguments);
	CHECK_EQUAL(count_threads(), 1);
}

static void no_thread_and_no_slot(void)
{
	load_system_libraries();
	const DWORD slot = TlsAlloc();
	TlsFree(slot);
	((NT_TIB *)NtCurrentTeb())->ArbitraryUserPointer = &arguments;
	in_driver = check_thread_block;
	every_kind_of_call();
	check_thread_block("", NULL);
	CHECK_EQUAL(TlsAlloc(), slot);
}

static void huge_stack(void)
{
	run_threads(1, 256 << 20, call_on_thread);
}

enum { KIB = 1 << 10, PAINT = 0xA5 };

// Measures how much stack run uses, by painting the stack first. A test cannot simply use a small stack, because
// Windows rounds the size up to 64 KiB or more.
static __attribute__((noinline)) void print_stack_used(const char *label, void (*run)(void))
{
	volatile unsigned char *top = (unsigned char *)&label - KIB, *lowest = top;
	while (lowest > top - 128 * KIB) *--lowest = PAINT;
	run();
	while (*lowest == PAINT) lowest++;
	printf("%s %d\n", label, (int)(top + KIB - lowest));
}

static void list_platforms(void)
{
	CHECK_OK(clGetPlatformIDs(0, NULL, &(cl_uint){0}));
}

static void translate(void)
{
	translated_call(first_device());
}

static void stack_used(void)
{
	print_stack_used("first call", list_platforms);
	print_stack_used("later calls", every_kind_of_call);
	print_stack_used("translated call", translate);
}

enum { FIBERS = 3 };
static void *scheduler, *fibers[FIBERS];
static int running;
static bool finished[FIBERS];

static void yield(const char *stage, const uint64_t *args)
{
	(void)stage, (void)args;
	SwitchToFiber(scheduler);
}

static void WINAPI run_fiber(void *unused)
{
	call_on_thread(unused);
	finished[running] = true;
	SwitchToFiber(scheduler);
}

static DWORD WINAPI resume(void *unused)
{
	(void)unused;
	scheduler = ConvertThreadToFiber(NULL);
	SwitchToFiber(fibers[running]);
	return ConvertFiberToThread();
}

// Each fiber yields whenever it reaches the driver, and is resumed in random order, on this thread or a new one.
static void fibers_yield_in_the_driver(void)
{
	list_platforms();
	for (int i = 0; i < FIBERS; i++) CHECK(fibers[i] = CreateFiber(0, run_fiber, NULL));
	int switches = 0;
	while (!(finished[0] && finished[1] && finished[2])) {
		if (finished[running = rand() % FIBERS]) continue;
		in_driver = yield;
		if (++switches % 2) resume(NULL);
		else run_threads(1, 0, resume);
		in_driver = NULL;
		every_kind_of_call();
	}
	CHECK(switches > 5 * FIBERS);
}

static DWORD WINAPI call_for_ever(void *unused)
{
	for (;;) call_on_thread(unused);
	return 0;
}

static void suspend(HANDLE thread)
{
	SuspendThread(thread);
	CHECK(GetThreadContext(thread, &(CONTEXT){.ContextFlags = CONTEXT_CONTROL})); // This waits for it to stop.
}

// A garbage collector does this when it suspends threads and then runs finalizers that release OpenCL objects.
static void calls_while_a_thread_is_suspended(void)
{
	every_kind_of_call();
	const HANDLE thread = CreateThread(NULL, 0, call_for_ever, NULL, 0, NULL);
	Sleep(20); // A thread takes the loader lock as it starts.
	for (int round = 0; round < 30; round++) {
		suspend(thread);
		every_kind_of_call();
		ResumeThread(thread);
		Sleep(1);
	}
	suspend(thread);
	TerminateProcess(GetCurrentProcess(), 0);
}

#ifdef _WIN64
static RUNTIME_FUNCTION *look_up_generated_code(DWORD64 address, void *lookups)
{
	(void)address;
	++*(int *)lookups;
	return NULL;
}
#endif

// To unwind code that is in no library, the system takes a lock and may call the host, as it would for a JIT compiler.
static void called_from_generated_code(void)
{
#ifdef _WIN64
#ifdef __aarch64__
	// stp x29, x30, [sp, -16]!; blr x0; ldp x29, x30, [sp], 16; ret
	const DWORD call_argument[] = {0xA9BF7BFD, 0xD63F0000, 0xA8C17BFD, 0xD65F03C0};
#else
	// sub rsp, 40; call rcx; add rsp, 40; ret
	const BYTE call_argument[] = {0x48, 0x83, 0xEC, 40, 0xFF, 0xD1, 0x48, 0x83, 0xC4, 40, 0xC3};
#endif
	void *code = VirtualAlloc(NULL, sizeof call_argument, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
	CHECK(code);
	memcpy(code, call_argument, sizeof call_argument);
	CHECK(FlushInstructionCache(GetCurrentProcess(), code, sizeof call_argument));
	static int lookups;
	CHECK(RtlInstallFunctionTableCallback((DWORD64)code | 3, (DWORD64)code, sizeof call_argument, look_up_generated_code, &lookups, NULL));
	((void (*)(void (*)(void)))code)(every_kind_of_call);
	CHECK_EQUAL(lookups, 0);
#endif
}

static HANDLE stopped, resumed;

static void stop_here(const char *stage, const uint64_t *args)
{
	(void)stage, (void)args;
	in_driver = NULL;
	SignalObjectAndWait(stopped, resumed, INFINITE, FALSE);
}

static DWORD WINAPI open_library(void *path)
{
	return !LoadLibraryA(path);
}

// The argument is an unregistered fake driver, which blocks in its DllMain.
static void calls_while_another_thread_holds_the_loader_lock(void)
{
	list_platforms();
	stopped = CreateEventW(NULL, TRUE, FALSE, NULL), resumed = CreateEventW(NULL, TRUE, FALSE, NULL);
	in_driver = stop_here;
	const HANDLE thread = CreateThread(NULL, 0, open_library, arguments[0], 0, NULL);
	WaitForSingleObject(stopped, INFINITE);
	const cl_device_id device = first_device();
	forwarded_call(device);
	translated_call(device);
	answered_query(device);
	SetEvent(resumed);
	WaitForSingleObject(thread, INFINITE);
}

// Sleeps for longer than the loader makes a thread wait when it suspects a deadlock.
static void idle_in_the_driver(const char *stage, const uint64_t *args)
{
	(void)args;
	if (strcmp(stage, "clIcdGetPlatformIDsKHR")) return;
	in_driver = NULL;
	SetEvent(stopped);
	Sleep(2500);
}

// The argument is a build of asking_plugin.c.
static void plugin_calls_during_the_first_call(void)
{
	stopped = CreateEventW(NULL, TRUE, FALSE, NULL);
	in_driver = idle_in_the_driver;
	const HANDLE thread = CreateThread(NULL, 0, call_on_thread, NULL, 0, NULL);
	WaitForSingleObject(stopped, INFINITE);
	CHECK_EQUAL(((cl_uint(*)(void))(fake_fn)GetProcAddress(LoadLibraryA(arguments[0]), "count_platforms"))(), 1);
	WaitForSingleObject(thread, INFINITE);
}

static void little_address_space(void)
{
	load_system_libraries();
	// Leave only these 4 MiB free, wherever the libraries happen to be mapped.
	void *room = VirtualAlloc(NULL, 4 << 20, MEM_RESERVE, PAGE_NOACCESS);
	for (size_t size = SIZE_MAX / 2 + 1; size >= 64 << 10; size /= 2) {
		while (VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_NOACCESS)) continue;
	}
	CHECK(VirtualFree(room, 0, MEM_RELEASE));
	every_kind_of_call();
}

// Windows sets TEB.LoadOwner while it notifies a thread that a library has been mapped. Wine does not, so the host
// sets the flag itself. The other thread's first call never returns.
static void library_mapping(void)
{
	stopped = CreateEventW(NULL, TRUE, FALSE, NULL), resumed = CreateEventW(NULL, TRUE, FALSE, NULL);
	in_driver = stop_here;
	CreateThread(NULL, 0, call_on_thread, NULL, 0, NULL);
	WaitForSingleObject(stopped, INFINITE);
	*((BYTE *)NtCurrentTeb() + (sizeof(void *) == 8 ? 0x17EF : 0xFCB)) |= 0x10;
	CHECK_EQUAL(clGetPlatformIDs(0, NULL, &(cl_uint){0}), CL_PLATFORM_NOT_FOUND_KHR);
	TerminateProcess(GetCurrentProcess(), 0);
}

MAIN(SCENARIO(state), SCENARIO(float_mode), SCENARIO(crash), SCENARIO(no_stderr), SCENARIO(threads), SCENARIO(growth),
     SCENARIO(no_thread_and_no_slot), SCENARIO(huge_stack), SCENARIO(stack_used), SCENARIO(fibers_yield_in_the_driver),
     SCENARIO(calls_while_a_thread_is_suspended), SCENARIO(calls_while_another_thread_holds_the_loader_lock),
     SCENARIO(called_from_generated_code), SCENARIO(little_address_space), SCENARIO(library_mapping), SCENARIO(plugin_calls_during_the_first_call))
