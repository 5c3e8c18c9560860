// Windows: threads, time and the loader lock.
#include <windows.h>
#include <winternl.h>

#include "clmux.h"

const clmux_fn clmux_os_tsan_acquire = 0, clmux_os_tsan_release = 0;

// The loader lock is held inside any DllMain. While Windows runs its notifications that a DLL was mapped,
// it blocks other threads' LoadLibrary without that lock, and marks this thread as the load owner.
bool clmux_os_holds_loader_lock(void)
{
	// The headers leave out these fields of the PEB and the TEB, none of which has ever moved.
	enum { WIDE = sizeof(void *) == 8, LOADER_LOCK = WIDE ? 0x110 : 0xA0, SAME_TEB_FLAGS = WIDE ? 0x17EE : 0xFCA, LOAD_OWNER = 0x1000 };
	const char *thread = (const char *)NtCurrentTeb(), *process = (const char *)NtCurrentTeb()->ProcessEnvironmentBlock;
	if (*(const USHORT *)(thread + SAME_TEB_FLAGS) & LOAD_OWNER) return true;
	const CRITICAL_SECTION *lock = *(CRITICAL_SECTION *const *)(process + LOADER_LOCK);
	return (uintptr_t)__atomic_load_n(&lock->OwningThread, __ATOMIC_RELAXED) == clmux_os_thread();
}

uintptr_t clmux_os_thread(void)
{
	return GetCurrentThreadId();
}

uintptr_t clmux_os_process(void)
{
	return GetCurrentProcessId();
}

uint64_t clmux_os_cpu_time(uintptr_t thread)
{
	const DWORD host_error = GetLastError();
	const HANDLE handle = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread);
	FILETIME created, ended, kernel = {0}, user = {0};
	if (handle) {
		GetThreadTimes(handle, &created, &ended, &kernel, &user);
		CloseHandle(handle);
	}
	SetLastError(host_error);
	return (uint64_t)kernel.dwLowDateTime + user.dwLowDateTime;
}

uint64_t clmux_os_now(void)
{
	const uint64_t second = 1000000000u;
	LARGE_INTEGER ticks, rate;
	QueryPerformanceCounter(&ticks);
	QueryPerformanceFrequency(&rate);
	return ticks.QuadPart / rate.QuadPart * second + ticks.QuadPart % rate.QuadPart * second / rate.QuadPart;
}

void clmux_os_sleep_briefly(void)
{
	Sleep(1);
}
