// What the programs that play the host share.
#include <winsock2.h>

#include <windows.h>

#include <psapi.h>
#include <stdbool.h>
#include <tlhelp32.h>

#include "check.h"

typedef struct {
	const char *name;
	void (*run)(void);
} host_case;

#define CASE(function) {#function, function}

// Runs the case that the first argument names.
#define MAIN(...)                                                                          \
	int main(int argc, char **argv)                                                    \
	{                                                                                  \
		static const host_case cases[] = {__VA_ARGS__};                            \
		for (size_t i = 0; argc > 1 && i < ARRAYSIZE(cases); i++) {                \
			if (!strcmp(argv[1], cases[i].name)) return cases[i].run(), 0;     \
		}                                                                          \
		return 2;                                                                  \
	}

static inline int count_threads(void)
{
	THREADENTRY32 thread = {.dwSize = sizeof thread};
	const HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
	int count = 0;
	for (BOOL more = Thread32First(snapshot, &thread); more; more = Thread32Next(snapshot, &thread)) count += thread.th32OwnerProcessID == GetCurrentProcessId();
	CloseHandle(snapshot);
	return count;
}

// The mebibytes of address space in a state: MEM_COMMIT, MEM_RESERVE or MEM_FREE.
static inline long count_memory(DWORD state)
{
	MEMORY_BASIC_INFORMATION region;
	uint64_t total = 0;
	for (char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize) total += region.State == state ? region.RegionSize : 0;
	return total >> 20;
}

static inline void run_threads(int count, size_t stack, LPTHREAD_START_ROUTINE work)
{
	HANDLE threads[MAXIMUM_WAIT_OBJECTS];
	for (int i = 0; i < count; i++) CHECK(threads[i] = CreateThread(NULL, stack, work, NULL, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL));
	WaitForMultipleObjects(count, threads, TRUE, INFINITE);
}
