#define _GNU_SOURCE
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

enum { MAX_ACTIONS = 16, MAX_PATH_LENGTH = 4096, MISCONFIGURED = 98, EXIT_ACTION_STATUS = 2 };

static struct {
	const char *stage, *what;
	bool done;
} actions[MAX_ACTIONS];
static int action_count;
static bool logging;
static void (*hook)(const char *stage, const uint64_t *args);

void fake_die(const char *problem, const char *subject)
{
	fprintf(stderr, "fake: %s: %s\n", problem, subject);
	_Exit(MISCONFIGURED);
}

#ifdef _WIN32

static FILE *open_beside(const char *ending, const char *mode)
{
	HMODULE self;
	wchar_t path[MAX_PATH_LENGTH + 8], wide_mode[4];
	GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, (LPCWSTR)&logging, &self);
	mbstowcs(path + GetModuleFileNameW(self, path, MAX_PATH_LENGTH), ending, 8);
	mbstowcs(wide_mode, mode, 4);
	return _wfopen(path, wide_mode);
}

static fake_fn find_in_loader(const char *name) { return (fake_fn)GetProcAddress(GetModuleHandleW(L"OpenCL.dll"), name); }

static fake_fn find_in_program(const char *name) { return (fake_fn)GetProcAddress(GetModuleHandleW(NULL), name); }

const fake_fn *fake_guarded_table(const fake_fn *slots, int count)
{
	const size_t page = 4096;
	DWORD before;
	char *pages = VirtualAlloc(NULL, 2 * page, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
	if (!pages) fake_die("cannot map", "a table");
	fake_fn *table = memcpy((fake_fn *)(pages + page) - count, slots, count * sizeof *slots);
	VirtualProtect(pages, page, PAGE_READONLY, &before);
	VirtualProtect(pages + page, page, PAGE_NOACCESS, &before);
	return table;
}

static void *call_loader(void *function);

static DWORD WINAPI thread_main(void *function) { return call_loader(function) != NULL; }

static void call_loader_from_thread(void *function)
{
	HANDLE thread = CreateThread(NULL, 0, thread_main, function, 0, NULL);
	WaitForSingleObject(thread, INFINITE);
	CloseHandle(thread);
}

static void crash(void) { RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL); }

static void hang(void) { Sleep(INFINITE); }

static void sleep_a_second(void) { Sleep(1000); }

#else

static FILE *open_beside(const char *ending, const char *mode)
{
	// Cached, because dladdr takes the dynamic linker's lock, which may be held by a thread that is joining this one.
	static char *library;
	Dl_info self;
	char path[MAX_PATH_LENGTH + 8];
	if (!library && !(dladdr(&logging, &self) && (library = realpath(self.dli_fname, NULL)))) return NULL;
	snprintf(path, sizeof path, "%s%s", library, ending);
	return fopen(path, mode);
}

static fake_fn find_in_loader(const char *name)
{
	void *loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD);
	if (!loader) loader = dlopen(NULL, RTLD_NOW); // It may be built into the program.
	return (fake_fn)dlsym(loader, name);
}

static fake_fn find_in_program(const char *name) { return (fake_fn)dlsym(RTLD_DEFAULT, name); }

const fake_fn *fake_guarded_table(const fake_fn *slots, int count)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED) fake_die("cannot map", "a table");
	fake_fn *table = memcpy((fake_fn *)(pages + page) - count, slots, count * sizeof *slots);
	mprotect(pages, page, PROT_READ);
	mprotect(pages + page, page, PROT_NONE);
	return table;
}

static void *call_loader(void *function);

static void call_loader_from_thread(void *function)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, call_loader, function) != 0) fake_die("cannot start", "a thread");
	pthread_join(thread, NULL);
}

static void crash(void) { raise(SIGSEGV); }

static void hang(void)
{
	for (;;) pause();
}

static void sleep_a_second(void)
{
	for (struct timespec left = {.tv_sec = 1}; nanosleep(&left, &left) != 0;) continue;
}

#endif

fake_fn fake_loader_function(const char *name)
{
	fake_fn function = find_in_loader(name);
	if (!function) fake_die("no loader in the process exports", name);
	return function;
}

fake_fn fake_global_function(const char *name) { return find_in_program(name); }

static void *call_loader(void *function)
{
	// The loader is stdcall even when this library is built cdecl. CL_CALLBACK is stdcall in both builds.
	typedef cl_int(CL_CALLBACK * get_platform_ids_fn)(cl_uint, cl_platform_id *, cl_uint *);
	cl_uint count = 0;
	cl_int status = ((get_platform_ids_fn)function)(0, NULL, &count);
	fake_log("called-back", (uint64_t[]){(uint32_t)status, count}, 2);
	return NULL;
}

void fake_act(const char *stage)
{
	for (int i = 0; i < action_count; i++) {
		const char *what = actions[i].what;
		if (actions[i].done || strcmp(actions[i].stage, stage) != 0) continue;
		actions[i].done = true;
		if (!strcmp(what, "crash")) crash();
		else if (!strcmp(what, "abort")) abort();
		else if (!strcmp(what, "exit")) exit(EXIT_ACTION_STATUS);
		else if (!strcmp(what, "hang")) hang();
		else if (!strcmp(what, "sleep")) sleep_a_second();
		else if (!strcmp(what, "call-back")) call_loader((void *)fake_loader_function("clGetPlatformIDs"));
		else if (!strcmp(what, "call-back-from-thread")) call_loader_from_thread((void *)fake_loader_function("clGetPlatformIDs"));
		else fake_die("unknown action", what);
	}
}

void fake_log(const char *stage, const uint64_t *args, int count)
{
	if (hook) hook(stage, args);
	if (!logging) return;
	FILE *log = open_beside(".log", "ab");
	if (!log) fake_die("cannot open", "the log");
	fputs(stage, log);
	for (int i = 0; i < count; i++) fprintf(log, " %08x%08x", (unsigned)(args[i] >> 32), (unsigned)args[i]);
	fputc('\n', log);
	fclose(log);
}

char *fake_split(char *text)
{
	char *rest = text + strcspn(text, " ");
	if (*rest) *rest++ = '\0';
	return rest;
}

// Decodes the escapes \n and \\ in place.
static void unescape(char *text)
{
	char *out = text;
	for (; *text; text++) *out++ = *text != '\\' ? *text : *++text == 'n' ? '\n' : *text;
	*out = '\0';
}

static char *read_configuration(void)
{
	static char *text;
	FILE *file = open_beside(".conf", "rb");
	if (!file) fake_die("cannot open", "the .conf file beside the library");
	fseek(file, 0, SEEK_END);
	size_t size = ftell(file);
	rewind(file);
	text = calloc(size + 1, 1);
	if (!text || fread(text, 1, size, file) != size) fake_die("cannot read", "the .conf file");
	fclose(file);
	return text;
}

void fake_configure(bool (*set)(const char *key, char *value))
{
	for (char *key = read_configuration(), *end; (end = strchr(key, '\n')); key = end + 1) {
		*end = '\0';
		char *value = fake_split(key);
		unescape(value);
		if (!strcmp(key, "log")) {
			logging = true;
		} else if (!strcmp(key, "hook")) {
			hook = (__typeof__(hook))find_in_program("fake_hook");
		} else if (!strcmp(key, "at") && action_count < MAX_ACTIONS) {
			actions[action_count].stage = value;
			actions[action_count++].what = fake_split(value);
		} else if (!set(key, value)) {
			fake_die("bad setting", key);
		}
	}
	fake_log("load", NULL, 0);
	fake_act("load");
}

int fake_slot_named(const char *name)
{
	for (int slot = 0; slot < CLMUX_SLOTS; slot++)
		if (!strcmp(fake_slot_names[slot], name)) return slot;
	fake_die("no such slot", name);
}
