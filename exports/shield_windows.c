// What the Go runtime calls in place of Windows, so that the host's state is
// never changed, even for a moment. mk/link-windows binds the runtime's import
// of X to clmux_shield_X, and fails if it has no such import.
#include "os_windows.h"

#include <string.h>
#include <wchar.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

// The host's crashes, dialogs, Ctrl+C and scheduling are its own.

UINT WINAPI clmux_shield_SetErrorMode(UINT mode) { return GetErrorMode(); }
HRESULT WINAPI clmux_shield_WerSetFlags(DWORD flags) { return S_OK; }
void *WINAPI clmux_shield_AddVectoredExceptionHandler(ULONG first, void *handler) { return handler; }
#ifdef __i386__
void *WINAPI clmux_shield_SetUnhandledExceptionFilter(void *filter) { return NULL; }
#else
void *WINAPI clmux_shield_AddVectoredContinueHandler(ULONG first, void *handler) { return handler; }
#endif
BOOL WINAPI clmux_shield_SetConsoleCtrlHandler(void *handler, BOOL add) { return TRUE; }
BOOL WINAPI clmux_shield_SetProcessPriorityBoost(HANDLE process, BOOL disable) { return TRUE; }

// The host's GO* variables are not for us.

const wchar_t *WINAPI clmux_shield_GetEnvironmentStringsW(void)
{
	return L"GOMAXPROCS=1\0GOGC=off\0GOMEMLIMIT=1GiB\0GODEBUG=asyncpreemptoff=1,updatemaxprocs=0,gcshrinkstackoff=1\0";
}

BOOL WINAPI clmux_shield_FreeEnvironmentStringsW(wchar_t *strings) { return TRUE; }

// Go loads three libraries as it starts, for services that it can do without.

HMODULE WINAPI clmux_shield_LoadLibraryExW(const wchar_t *name, HANDLE file, DWORD flags)
{
	if (CLMUX_ACQUIRE(clmux_go_is_starting)) {
		if (wcscmp(name, L"powrprof.dll") == 0) return NULL;
		if (wcscmp(name, L"winmm.dll") == 0 || wcscmp(name, L"bcryptprimitives.dll") == 0) name = L"ntdll.dll";
	}
	return LoadLibraryExW(name, file, flags);
}

// Go then seeds its hash tables from the clock. RtlGenRandom would have Windows seek cryptbase.dll beside the program.
static BOOL WINAPI refuse_randomness(void *buffer, size_t size) { return FALSE; }

static UINT WINAPI keep_timer_period(UINT period) { return 0; }

// Go would set the bit here that changes how every long path of the process is read.
static void *WINAPI decoy_process_block(void)
{
	static char block[8];
	return block;
}

void *WINAPI clmux_shield_GetProcAddress(HMODULE module, const char *name)
{
	if (CLMUX_ACQUIRE(clmux_go_is_starting)) {
		if (strcmp(name, "ProcessPrng") == 0) return (void *)refuse_randomness;
		if (strcmp(name, "timeBeginPeriod") == 0 || strcmp(name, "timeEndPeriod") == 0) return (void *)keep_timer_period;
		if (strcmp(name, "RtlGetCurrentPeb") == 0) return (void *)decoy_process_block;
	}
	return (void *)GetProcAddress(module, name);
}

// Threads and memory.

DWORD WINAPI clmux_shield_TlsAlloc(void) { return clmux_go_slot; }

// Go's threads would each reserve a stack as large as the host's main one.
HANDLE WINAPI clmux_shield_CreateThread(SECURITY_ATTRIBUTES *attributes, SIZE_T size, LPTHREAD_START_ROUTINE start, void *argument, DWORD flags, DWORD *id)
{
	return CreateThread(attributes, 1 << 20, start, argument, flags | STACK_SIZE_PARAM_IS_A_RESERVATION, id);
}
void *const clmux_shield_imported_CreateThread = (void *)clmux_shield_CreateThread;

// Go would take 512 MiB of a 32-bit host's 2 GiB up front. Refused, it reserves as it goes.
void *WINAPI clmux_shield_VirtualAlloc(void *address, SIZE_T size, DWORD type, DWORD protection)
{
	if (sizeof(void *) == 4 && size >= 128 << 20 && CLMUX_ACQUIRE(clmux_go_is_starting)) return NULL;
	return VirtualAlloc(address, size, type, protection);
}

// At each entry Go opens a handle to the thread, for preemption and profiling, which are off.
BOOL WINAPI clmux_shield_DuplicateHandle(HANDLE from, HANDLE source, HANDLE to, HANDLE *copy, DWORD access, BOOL inherit, DWORD options)
{
	if (source != GetCurrentThread()) return DuplicateHandle(from, source, to, copy, access, inherit, options);
	*copy = NULL;
	return TRUE;
}

// At each entry Go asks where the thread's stack ends, and aborts if that is over 64 MiB away.
SIZE_T WINAPI clmux_shield_VirtualQuery(const void *address, MEMORY_BASIC_INFORMATION *region, SIZE_T size)
{
	const uintptr_t here = (uintptr_t)address, farthest = 32 << 20;
	if (address != region) return VirtualQuery(address, region, size);
	ULONG_PTR low, high;
	GetCurrentThreadStackLimits(&low, &high);
	if (here < low || here >= high) { // The host has switched stacks by itself.
		if (!VirtualQuery(address, region, size)) return 0;
		low = (uintptr_t)region->AllocationBase;
	}
	region->AllocationBase = (void *)(here - low > farthest ? here - farthest : low);
	return size;
}
