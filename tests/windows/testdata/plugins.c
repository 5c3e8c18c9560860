// A host of plugin.dll.
#include "host.h"

static HMODULE plugin;

static void call_now(void)
{
	((fake_fn)GetProcAddress(plugin, "call_now"))();
}

static void lifetime(void)
{
	CHECK(plugin = LoadLibraryW(L"plugin.dll"));
	call_now();
	CHECK(FreeLibrary(plugin));
	CHECK(plugin = LoadLibraryW(L"plugin.dll"));
	atexit(call_now);
}

// The argument is the driver. Wine runs no DllMain of a library that is loaded during exit.
static void only_at_exit(void)
{
#ifdef __aarch64__
	start_the_display(); // During exit, Wine would never finish that.
#endif
	CHECK(LoadLibraryA(arguments[0]));
	CHECK(LoadLibraryW(L"plugin.dll"));
}

static DWORD WINAPI list_platforms(void *unused)
{
	cl_uint count;
	(void)unused;
	return clGetPlatformIDs(0, NULL, &count);
}

static HANDLE hanging;

static void hang(const char *stage, const uint64_t *args)
{
	(void)args;
	if (!strcmp(stage, "clIcdGetPlatformIDsKHR")) SignalObjectAndWait(hanging, GetCurrentProcess(), INFINITE, FALSE);
}

// The driver never finishes starting.
static void while_loading(void)
{
	hanging = CreateEventW(NULL, TRUE, FALSE, NULL);
	in_driver = hang;
	CreateThread(NULL, 0, list_platforms, NULL, 0, NULL);
	WaitForSingleObject(hanging, INFINITE);
	CHECK(LoadLibraryW(L"plugin.dll"));
}

MAIN(SCENARIO(lifetime), SCENARIO(only_at_exit), SCENARIO(while_loading))
