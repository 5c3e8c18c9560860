// Windows: threads, time, the loader lock and the process's memory.
#include "os_windows.h"

#include <string.h>
#include <winternl.h>

// How long code that was loaded along with the drivers waits for them.
#define NEWCOMER_PATIENCE 1000000000u

static void *newcomers[256];
static unsigned newcomer_count;

// The start of LDR_DLL_LOADED_NOTIFICATION_DATA.
typedef struct {
	ULONG flags;
	const void *full_name, *base_name;
	void *base;
} load_notice;

// Windows makes these calls one at a time.
static void CALLBACK note_load(ULONG reason, const load_notice *notice, void *context)
{
	enum { LOADED = 1 };
	(void)context;
	if (reason == LOADED) CLMUX_RELEASE(newcomers[newcomer_count++ % ARRAYSIZE(newcomers)], notice->base);
}

void clmux_watch_loads(bool watching)
{
	static void *cookie;
	const char *name = watching ? "LdrRegisterDllNotification" : "LdrUnregisterDllNotification";
	const clmux_fn function = (clmux_fn)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name);
	if (function && watching) ((LONG(NTAPI *)(ULONG, void *, void *, void **))function)(0, (void *)note_load, NULL, &cookie);
	if (function && !watching) ((LONG(NTAPI *)(void *))function)(cookie);
}

// Unlike GetModuleHandleEx, this never waits for the loader lock.
static void *module_at(const void *address)
{
	void *base = NULL;
	return RtlPcToFileHeader((void *)address, &base);
}

static bool is_newcomer(const void *code)
{
	const void *module = module_at(code);
	for (size_t i = 0; module && i < ARRAYSIZE(newcomers); i++) {
		if (CLMUX_ACQUIRE(newcomers[i]) == module) return true;
	}
	return false;
}

bool clmux_holds_loader_lock(void)
{
	// The headers leave out these fields of the PEB and the TEB, none of which has ever moved.
	enum {
		WIDE = sizeof(void *) == 8,
		LOADER_LOCK = WIDE ? 0x110 : 0xA0,
		CROSS_PROCESS_FLAGS = WIDE ? 0x50 : 0x28,
		PROCESS_INITIALIZING = 0x2,
		SAME_TEB_FLAGS = WIDE ? 0x17EE : 0xFCA,
		LOAD_OWNER = 0x1000,
	};
	const char *thread = (const char *)NtCurrentTeb(), *process = (const char *)NtCurrentTeb()->ProcessEnvironmentBlock;
	if (*(const ULONG *)(process + CROSS_PROCESS_FLAGS) & PROCESS_INITIALIZING) return true;
	if (*(const USHORT *)(thread + SAME_TEB_FLAGS) & LOAD_OWNER) return true;
	const CRITICAL_SECTION *lock = *(CRITICAL_SECTION *const *)(process + LOADER_LOCK);
	return (uintptr_t)__atomic_load_n(&lock->OwningThread, __ATOMIC_RELAXED) == clmux_os_thread();
}

static bool is_switched_on(const char *variable)
{
	char value[2];
	const DWORD length = GetEnvironmentVariableA(variable, value, sizeof value);
	return length > 1 || (length == 1 && value[0] != '0');
}

// The settings file is Go's to read, so this heeds variables only.
void clmux_explain(const char *line)
{
	const DWORD host_error = GetLastError();
	DWORD written;
	if (is_switched_on("CLMUX_DEBUG") || is_switched_on("OCL_ICD_DEBUG") || is_switched_on("OCL_ICD_ENABLE_TRACE")) {
		if (!WriteFile(GetStdHandle(STD_ERROR_HANDLE), line, strlen(line), &written, NULL)) OutputDebugStringA(line);
	}
	SetLastError(host_error);
}

void clmux_os_prepare(void)
{
}

// The loading thread needs the loader lock, and a driver that is being loaded
// may be waiting for a thread of its own, which calls us.
bool clmux_os_may_wait(const void *caller, uint64_t nanoseconds)
{
	if (!clmux_holds_loader_lock()) return nanoseconds < NEWCOMER_PATIENCE || !is_newcomer(caller);
	clmux_explain("clmux: a call under the loader lock (from DllMain) cannot wait for another thread to load the drivers\n");
	return false;
}

// The PAGE_* flags of an address, or 0 if any access would fault.
static DWORD protection(const void *address)
{
	const DWORD host_error = GetLastError();
	MEMORY_BASIC_INFORMATION region;
	const bool usable = VirtualQuery(address, &region, sizeof region) && region.State == MEM_COMMIT && !(region.Protect & PAGE_GUARD);
	SetLastError(host_error);
	return usable ? region.Protect : 0;
}

enum {
	READABLE_CODE = PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY,
	READABLE_DATA = PAGE_READONLY | PAGE_READWRITE | PAGE_WRITECOPY,
};

bool clmux_os_readable(const void *address)
{
	return (uintptr_t)address % sizeof(void *) == 0 && protection(address) & (READABLE_CODE | READABLE_DATA);
}

static bool is_cdecl_driver(const void *module)
{
	const clmux_platform_list *list = clmux_platforms();
	for (cl_uint i = 0; i < list->count; i++) {
		if (list->items[i].lookup_is_cdecl && module_at((const void *)list->items[i].lookup) == module) return true;
	}
	return false;
}

// The caller will jump there, so a cdecl driver's code does not count.
bool clmux_os_is_foreign_code(const clmux_fn *word)
{
	if (!clmux_os_readable(word) || !(protection((const void *)*word) & READABLE_CODE)) return false;
	const void *module = module_at((const void *)*word);
	return module && module != module_at(newcomers) && !is_cdecl_driver(module);
}

uintptr_t clmux_os_thread(void)
{
	return GetCurrentThreadId();
}

uintptr_t clmux_os_process(void)
{
	return GetCurrentProcessId();
}

uint64_t clmux_os_now(void)
{
	const uint64_t second = 1000000000u;
	LARGE_INTEGER ticks, rate;
	QueryPerformanceCounter(&ticks);
	QueryPerformanceFrequency(&rate);
	return ticks.QuadPart / rate.QuadPart * second + ticks.QuadPart % rate.QuadPart * second / rate.QuadPart;
}

void clmux_os_nap(void)
{
	Sleep(1);
}

__attribute__((destructor)) static void at_exit(void)
{
	clmux_deinit_layers();
}
