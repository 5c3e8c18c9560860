// A host that links OpenCL.dll. Its one driver has OpenCL 1.1, so clRetainDevice enters Go.
#include "host.h"

#include <winternl.h>

static cl_device_id first_call(void)
{
	cl_platform_id platform;
	cl_device_id device;
	CHECK_OK(clGetPlatformIDs(1, &platform, NULL));
	CHECK_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	CHECK_OK(clRetainDevice(device));
	return device;
}

static DWORD WINAPI first_call_on_thread(void *unused)
{
	(void)unused;
	return !first_call();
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
	first_call();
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

// Traps on and rounding toward zero, with the x87 at the single precision that Direct3D 9 leaves.
static void float_mode(void)
{
	const uint16_t x87 = 0x0C72;
	const uint32_t sse = 0x7900, flags = 0x3F;
	uint16_t x87_after;
	uint32_t sse_after;
	__asm__ volatile("fnclex\n\tfldcw %0\n\tldmxcsr %1" : : "m"(x87), "m"(sse));
	first_call();
	__asm__ volatile("fstcw %0\n\tstmxcsr %1" : "=m"(x87_after), "=m"(sse_after));
	CHECK_EQUAL(x87_after, x87);
	CHECK_EQUAL(sse_after & ~flags, sse);
}

static void crash(void)
{
	SetUnhandledExceptionFilter(on_crash);
	first_call();
	*(volatile int *)GetProcAddress(NULL, "absent") = 1;
}

// With no debugger, a debug string is an exception that the process itself may see.
static LONG WINAPI on_debug_string(EXCEPTION_POINTERS *exception)
{
	const EXCEPTION_RECORD *record = exception->ExceptionRecord;
	if (record->ExceptionCode == DBG_PRINTEXCEPTION_C) printf("debugger %s", (const char *)record->ExceptionInformation[1]);
	return EXCEPTION_CONTINUE_SEARCH;
}

static void windowed(void)
{
	SetStdHandle(STD_ERROR_HANDLE, NULL);
	AddVectoredExceptionHandler(1, on_debug_string);
	first_call();
}

static DWORD WINAPI translate_many(void *unused)
{
	(void)unused;
	const cl_device_id device = first_call();
	for (int i = 0; i < 20000; i++) CHECK_OK(clRetainDevice(device));
	return 0;
}

static void threads(void)
{
	run_threads(16, 0, translate_many);
}

static void growth(void)
{
	const cl_device_id device = first_call();
	const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
	// A leak shows in every round. A thread that Go starts late commits its stack in one.
	long grown = 2;
	for (int round = 0; round < 4 && grown > 1; round++) {
		const long before = count_memory(MEM_COMMIT);
		for (int i = 0; i < 1000000; i++) CHECK(clCreateCommandQueueWithProperties((cl_context)device, device, properties, NULL));
		grown = count_memory(MEM_COMMIT) - before;
	}
	CHECK(grown <= 1);
}

static void WINAPI first_call_on_fiber(void *main_fiber)
{
	first_call();
	SwitchToFiber(main_fiber);
}

static void unusual_stacks(void)
{
	run_threads(1, 256 << 20, first_call_on_thread);
	SwitchToFiber(CreateFiber(0, first_call_on_fiber, ConvertThreadToFiber(NULL)));
}

static void address_space(void)
{
	const long before = count_memory(MEM_FREE);
	first_call();
	printf("took %ld\n", before - count_memory(MEM_FREE));
}

static void no_room(void)
{
	static void *taken[1 << 14];
	size_t count = 0;
	for (size_t size = SIZE_MAX / 2 + 1; size >= 16 << 20; size /= 2) {
		while (count < ARRAYSIZE(taken) && (taken[count] = VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_NOACCESS))) count++;
	}
	cl_uint platforms;
	CHECK_EQUAL(clGetPlatformIDs(0, NULL, &platforms), CL_OUT_OF_HOST_MEMORY);
	while (count) VirtualFree(taken[--count], 0, MEM_RELEASE);
	first_call();
}

// Wine lacks the states that these flags mark, so the host sets them as Windows would.
static void stays_out_of_go(volatile BYTE *flags, BYTE flag)
{
	cl_uint platforms;
	*flags |= flag;
	CHECK_EQUAL(clGetPlatformIDs(0, NULL, &platforms), CL_OUT_OF_HOST_MEMORY);
	*flags &= ~flag;
	const cl_device_id device = first_call();
	*flags |= flag;
	CHECK_OK(clFlush((cl_command_queue)device));
	CHECK_EQUAL(clRetainDevice(device), CL_INVALID_OPERATION);
	*flags &= ~flag;
}

// PEB.ProcessInitializing, as in the program's own TLS callback.
static void process_starting(void)
{
	stays_out_of_go((BYTE *)NtCurrentTeb()->ProcessEnvironmentBlock + (sizeof(void *) == 8 ? 0x50 : 0x28), 0x02);
}

// TEB.LoadOwner, as in a notification that a library has been mapped.
static void library_mapping(void)
{
	stays_out_of_go((BYTE *)NtCurrentTeb() + (sizeof(void *) == 8 ? 0x17EF : 0xFCB), 0x10);
}

MAIN(CASE(process_starting), CASE(library_mapping), CASE(state), CASE(float_mode), CASE(crash), CASE(windowed), CASE(threads), CASE(growth), CASE(unusual_stacks), CASE(address_space), CASE(no_room))
