// Shared by the Windows host programs. When one exits, its other threads must be waiting or suspended: on arm64,
// Wine 10 may crash as it ends a thread that is running.
#include <winsock2.h>

#include <windows.h>

#include <psapi.h>
#include <tlhelp32.h>

#include "display.h"
#include "scenario.h"

static inline int count_threads(void)
{
	THREADENTRY32 thread = {.dwSize = sizeof thread};
	const HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
	int count = 0;
	for (BOOL more = Thread32First(snapshot, &thread); more; more = Thread32Next(snapshot, &thread)) count += thread.th32OwnerProcessID == GetCurrentProcessId();
	CloseHandle(snapshot);
	return count;
}

// The KiB of address space in a state: MEM_COMMIT, MEM_RESERVE or MEM_FREE.
static inline int64_t count_memory(DWORD state)
{
	MEMORY_BASIC_INFORMATION region;
	uint64_t total = 0;
	for (char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize) total += region.State == state ? region.RegionSize : 0;
	return total >> 10;
}

// Any loader needs these libraries to find drivers, and they take TLS slots and memory of their own.
static inline void load_system_libraries(void)
{
	const char *const names[] = {"advapi32.dll", "cfgmgr32.dll", "setupapi.dll", "gdi32.dll", "user32.dll"};
	for (size_t i = 0; i < ARRAYSIZE(names); i++) CHECK(LoadLibraryA(names[i]));
	start_the_display();
}

static inline void run_threads(int count, size_t stack, LPTHREAD_START_ROUTINE work)
{
	HANDLE threads[MAXIMUM_WAIT_OBJECTS];
	for (int i = 0; i < count; i++) CHECK(threads[i] = CreateThread(NULL, stack, work, NULL, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL));
	WaitForMultipleObjects(count, threads, TRUE, INFINITE);
}
