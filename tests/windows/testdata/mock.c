// Linked into a program, this stands in for the parts of Windows that Wine
// lacks. It takes over OpenCL.dll's import of GetProcAddress, and answers from
// the key Khronos\OpenCL\Mock, which mock_test.go describes. Where mingw-w64
// has a header, the types are that header's.
#define CINTERFACE
#define CONST_VTABLE
#include <windows.h>

#include <initguid.h>

#include <cfgmgr32.h>
#include <devguid.h>
#include <devpkey.h>
#include <dxgi.h>
#include <stdbool.h>
#include <wchar.h>
#include <winternl.h>

#include "check.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

DEFINE_DEVPROPKEY(GPU_LUID, 0x60B193CB, 0x5276, 0x4D0F, 0x96, 0xFC, 0xF1, 0x73, 0xAB, 0xAD, 0x3E, 0xC6, 2);

enum { MAX_DEVICES = 16, LUID_HIGH = 7 };

// The number of adapters and COM objects that the loader has not released.
static int held;

// Device 0 holds the settings of the whole system.
static HKEY key_of(DWORD device)
{
	wchar_t path[64];
	HKEY key = NULL;
	swprintf(path, 64, L"SOFTWARE\\Khronos\\OpenCL\\Mock\\%lu", device);
	RegOpenKeyExW(HKEY_LOCAL_MACHINE, path, 0, KEY_READ, &key);
	return key;
}

static bool read_value(DWORD device, const wchar_t *name, DWORD *type, void *data, DWORD *size)
{
	const HKEY key = key_of(device);
	const bool found = key && RegQueryValueExW(key, name, NULL, type, data, size) == ERROR_SUCCESS;
	RegCloseKey(key);
	return found;
}

static DWORD number(DWORD device, const wchar_t *name)
{
	DWORD value = 0, size = sizeof value;
	read_value(device, name, NULL, &value, &size);
	return value;
}

static const wchar_t *text(const wchar_t *name)
{
	static wchar_t value[4096];
	DWORD size = sizeof value;
	return read_value(0, name, NULL, value, &size) ? value : NULL;
}

// D3DKMT, as d3dkmthk.h and d3dukmdt.h lay it out.

typedef struct {
	UINT hAdapter;
	LUID AdapterLuid;
	ULONG NumOfSources;
	BOOL bPrecisePresentRegionsPreferred;
} adapter_info;

typedef struct {
	ULONG NumAdapters;
	adapter_info *pAdapters;
} adapter_list;

typedef struct {
	UINT QueryType, QueryFlags;
	WCHAR ValueName[MAX_PATH];
	ULONG ValueType, PhysicalAdapterIndex, OutputValueSize;
	UINT Status;
	union {
		UINT64 OutputQword;
		BYTE OutputBinary[1];
	};
} registry_info;

typedef struct {
	UINT hAdapter, Type;
	registry_info *pPrivateDriverData;
	UINT PrivateDriverDataSize;
} adapter_query;

// With Hotplug set, each source's first count is one short.
static bool is_short(bool *asked_before)
{
	const bool first = !*asked_before;
	*asked_before = true;
	return first && number(0, L"Hotplug");
}

static LONG WINAPI mock_D3DKMTEnumAdapters2(adapter_list *list)
{
	static bool asked;
	adapter_info adapters[MAX_DEVICES];
	ULONG count = 0;
	if (number(0, L"Failing")) return 0xC0000001;
	for (DWORD i = 1; i < MAX_DEVICES; i++) {
		if (number(i, L"InKernel")) adapters[count++] = (adapter_info){i, {i, LUID_HIGH}, 1, TRUE};
	}
	if (list->pAdapters && list->NumAdapters < count) return 0xC0000023;
	if (list->pAdapters) memcpy(list->pAdapters, adapters, count * sizeof *adapters), held += count;
	list->NumAdapters = count - is_short(&asked);
	return 0;
}

static LONG WINAPI mock_D3DKMTQueryAdapterInfo(adapter_query *query)
{
	enum { QUERY_REGISTRY = 48, ADAPTER_KEY = 1, TRANSLATE_PATH = 1, OVERFLOWED = 1, FAILED = 2 };
	registry_info *info = query->pPrivateDriverData;
	DWORD type, size = 0;
	CHECK(query->Type == QUERY_REGISTRY && query->PrivateDriverDataSize >= sizeof *info);
	CHECK(info->QueryType == ADAPTER_KEY && info->QueryFlags == TRANSLATE_PATH && info->PhysicalAdapterIndex == 0);
	info->Status = FAILED;
	if (!read_value(query->hAdapter, info->ValueName, &type, NULL, &size)) return 0xC0000034;
	if (type != info->ValueType) return 0xC0000024;
	info->OutputValueSize = size;
	info->Status = size > query->PrivateDriverDataSize - offsetof(registry_info, OutputBinary) ? OVERFLOWED : 0;
	if (!info->Status) read_value(query->hAdapter, info->ValueName, NULL, info->OutputBinary, &size);
	if (!info->Status) info->OutputValueSize /= sizeof(WCHAR); // As in Microsoft's examples; its reference says bytes.
	return 0;
}

static LONG WINAPI mock_D3DKMTCloseAdapter(const UINT *adapter)
{
	CHECK(number(*adapter, L"InKernel"));
	held--;
	return 0;
}

// cfgmgr32.

static ULONG list_devices(const wchar_t *filter, ULONG flags, wchar_t *ids)
{
	ULONG length = 0;
	CHECK(!_wcsicmp(filter, L"{4d36e968-e325-11ce-bfc1-08002be10318}"));
	CHECK_EQUAL(flags, CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT);
	for (DWORD i = 1; i < MAX_DEVICES; i++) {
		if (number(i, L"InTree")) length += swprintf(ids + length, 16, L"PCI\\%lu", i) + 1;
	}
	ids[length] = 0;
	return length + 1;
}

static CONFIGRET WINAPI mock_CM_Get_Device_ID_List_SizeW(ULONG *length, const wchar_t *filter, ULONG flags)
{
	static bool asked;
	wchar_t ids[16 * MAX_DEVICES];
	*length = list_devices(filter, flags, ids) - is_short(&asked);
	return number(0, L"Failing") ? CR_FAILURE : CR_SUCCESS;
}

static CONFIGRET WINAPI mock_CM_Get_Device_ID_ListW(const wchar_t *filter, wchar_t *buffer, ULONG room, ULONG flags)
{
	wchar_t ids[16 * MAX_DEVICES];
	const ULONG length = list_devices(filter, flags, ids);
	if (length > room) return CR_BUFFER_SMALL;
	wmemcpy(buffer, ids, length);
	return CR_SUCCESS;
}

static CONFIGRET WINAPI mock_CM_Locate_DevNodeW(DEVINST *device, wchar_t *id, ULONG flags)
{
	*device = wcstoul(id + wcslen(L"PCI\\"), NULL, 10);
	return CR_SUCCESS;
}

static CONFIGRET WINAPI mock_CM_Get_Device_IDW(DEVINST device, wchar_t *id, ULONG room, ULONG flags)
{
	swprintf(id, room, L"PCI\\%lu", device);
	return CR_SUCCESS;
}

static CONFIGRET WINAPI mock_CM_Get_DevNode_Status(ULONG *status, ULONG *problem, DEVINST device, ULONG flags)
{
	const DWORD reboot = number(device, L"Reboot");
	*status = DN_DRIVER_LOADED | (reboot == 1 ? DN_NEED_RESTART : 0) | (reboot == 2 ? DN_HAS_PROBLEM : 0);
	*problem = CM_PROB_NEED_RESTART; // It means nothing without DN_HAS_PROBLEM.
	return CR_SUCCESS;
}

static CONFIGRET next_child(DEVINST *child, DWORD parent, DWORD after)
{
	for (*child = after + 1; *child < MAX_DEVICES; ++*child) {
		if (number(*child, L"Parent") == parent) return CR_SUCCESS;
	}
	return CR_NO_SUCH_DEVNODE;
}

static CONFIGRET WINAPI mock_CM_Get_Child(DEVINST *child, DEVINST parent, ULONG flags) { return next_child(child, parent, 0); }

static CONFIGRET WINAPI mock_CM_Get_Sibling(DEVINST *next, DEVINST device, ULONG flags) { return next_child(next, number(device, L"Parent"), device); }

static CONFIGRET WINAPI mock_CM_Get_DevNode_PropertyW(DEVINST device, const DEVPROPKEY *key, DEVPROPTYPE *type, BYTE *value, ULONG *size, ULONG flags)
{
	if (!memcmp(key, &DEVPKEY_Device_ClassGuid, sizeof *key)) {
		CHECK_EQUAL(*size, sizeof(GUID));
		*type = DEVPROP_TYPE_GUID;
		*(GUID *)value = number(device, L"Monitor") ? GUID_DEVCLASS_MONITOR : GUID_DEVCLASS_SOFTWARECOMPONENT;
	} else {
		CHECK(!memcmp(key, &GPU_LUID, sizeof *key) && *size == sizeof(LUID));
		*type = DEVPROP_TYPE_UINT64;
		*(LUID *)value = (LUID){device, LUID_HIGH};
	}
	return CR_SUCCESS;
}

static CONFIGRET WINAPI mock_CM_Open_DevNode_Key(DEVINST device, REGSAM access, ULONG profile, REGDISPOSITION how, HKEY *key, ULONG flags)
{
	CHECK(access == KEY_QUERY_VALUE && how == RegDisposition_OpenExisting && flags == CM_REGISTRY_SOFTWARE);
	*key = key_of(device);
	return CR_SUCCESS;
}

// DXGI. The setting Preference has a character for each device.

typedef struct {
	IDXGIAdapter face;
	DWORD device;
} dxgi_adapter;

static ULONG WINAPI release_adapter(IDXGIAdapter *adapter) { return --held; }

static HRESULT WINAPI describe(IDXGIAdapter *adapter, DXGI_ADAPTER_DESC *description)
{
	memset(description, 0xEE, sizeof *description);
	description->AdapterLuid = (LUID){((dxgi_adapter *)adapter)->device, LUID_HIGH};
	return S_OK;
}

static ULONG WINAPI release_factory(IDXGIFactory *factory) { return --held; }

static HRESULT WINAPI enumerate(IDXGIFactory *factory, UINT index, IDXGIAdapter **result)
{
	static const IDXGIAdapterVtbl methods = {.Release = release_adapter, .GetDesc = describe};
	static dxgi_adapter adapters[MAX_DEVICES];
	const wchar_t *preference = text(L"Preference");
	if (index >= wcslen(preference)) return DXGI_ERROR_NOT_FOUND;
	adapters[index] = (dxgi_adapter){{&methods}, preference[index] - L'0'};
	*result = &adapters[index].face, held++;
	return S_OK;
}

static HRESULT WINAPI mock_CreateDXGIFactory(REFIID id, void **result)
{
	static const IDXGIFactoryVtbl methods = {.Release = release_factory, .EnumAdapters = enumerate};
	static IDXGIFactory factory = {&methods};
	CHECK(IsEqualIID(id, &IID_IDXGIFactory));
	puts("asked DXGI");
	if (!text(L"Preference")) return E_FAIL;
	*result = &factory, held++;
	return S_OK;
}

// App packages.

static const wchar_t package_name[] = L"Microsoft.D3DMappingLayers_1.2.3.0_x64__8wekyb3d8bbwe";

static LONG WINAPI mock_GetPackagesByPackageFamily(const wchar_t *family, UINT32 *count, wchar_t **names, UINT32 *length, wchar_t *buffer)
{
	CHECK(!wcscmp(family, L"Microsoft.D3DMappingLayers_8wekyb3d8bbwe"));
	if (number(0, L"Failing")) return ERROR_ACCESS_DENIED;
	if (!text(L"Package")) return *count = *length = 0;
	const bool fits = *count >= 1 && *length >= ARRAYSIZE(package_name);
	*count = 1, *length = ARRAYSIZE(package_name);
	if (fits) names[0] = wcscpy(buffer, package_name);
	return fits ? ERROR_SUCCESS : ERROR_INSUFFICIENT_BUFFER;
}

static LONG WINAPI mock_GetPackagePathByFullName(const wchar_t *name, UINT32 *length, wchar_t *path)
{
	CHECK(!wcscmp(name, package_name));
	const bool fits = *length > wcslen(text(L"Package"));
	*length = wcslen(text(L"Package")) + 1;
	if (fits) wcscpy(path, text(L"Package"));
	return fits ? ERROR_SUCCESS : ERROR_INSUFFICIENT_BUFFER;
}

// The integrity level, and loading.

static BOOL WINAPI mock_GetTokenInformation(HANDLE token, TOKEN_INFORMATION_CLASS what, void *info, DWORD room, DWORD *size)
{
	const BOOL done = GetTokenInformation(token, what, info, room, size);
	if (done && what == TokenIntegrityLevel) *GetSidSubAuthority(((TOKEN_MANDATORY_LABEL *)info)->Label.Sid, 0) = number(0, L"Integrity");
	return done;
}

// Wine shows no dialogs, and loads a library even if some imported functions are missing. So check the error mode
// here, and fail for a library named "unbound".
static HMODULE WINAPI mock_LoadLibraryExW(const wchar_t *name, HANDLE file, DWORD flags)
{
	const bool is_path = wcschr(name, L'\\');
	CHECK_EQUAL(flags, LOAD_LIBRARY_SEARCH_SYSTEM32 | (is_path ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0));
	CHECK(!is_path || GetThreadErrorMode() & SEM_FAILCRITICALERRORS);
	if (!wcsstr(name, L"unbound")) return LoadLibraryExW(name, file, flags);
	SetLastError(ERROR_PROC_NOT_FOUND);
	return NULL;
}

static int ntdll_calls;

static NTSTATUS WINAPI mock_LdrLoadDll(const wchar_t *path, ULONG *characteristics, UNICODE_STRING *name, HMODULE *module)
{
	__typeof__(&mock_LdrLoadDll) real = (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "LdrLoadDll");
	ntdll_calls++;
	CHECK(GetThreadErrorMode() & SEM_FAILCRITICALERRORS);
	CHECK(path && (uintptr_t)path % 2 == 0); // Windows takes an odd value for flags.
	return wcsstr(name->Buffer, L"unbound") ? (NTSTATUS)STATUS_ENTRYPOINT_NOT_FOUND : real(path, characteristics, name, module);
}

static NTSTATUS WINAPI mock_LdrGetDllPath(const wchar_t *name, ULONG flags, wchar_t **path, wchar_t **more)
{
	__typeof__(&mock_LdrGetDllPath) real = (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "LdrGetDllPath");
	ntdll_calls++;
	return number(0, L"Failing") ? (NTSTATUS)STATUS_INVALID_PARAMETER : real(name, flags, path, more);
}

static int reads;

static BOOL WINAPI mock_ReadFile(HANDLE file, void *buffer, DWORD size, DWORD *done, OVERLAPPED *position)
{
	reads++;
	return ReadFile(file, buffer, size, done, position);
}

// Windows would ask for a disk if the path were on an empty drive.
static HANDLE WINAPI mock_CreateFileW(const wchar_t *path, DWORD access, DWORD share, SECURITY_ATTRIBUTES *security, DWORD how, DWORD flags, HANDLE model)
{
	CHECK(GetThreadErrorMode() & SEM_FAILCRITICALERRORS);
	return CreateFileW(path, access, share, security, how, flags, model);
}

static HANDLE WINAPI mock_FindFirstFileW(const wchar_t *pattern, WIN32_FIND_DATAW *found)
{
	CHECK(GetThreadErrorMode() & SEM_FAILCRITICALERRORS);
	return FindFirstFileW(pattern, found);
}

static void *WINAPI find(HMODULE module, const char *name)
{
#define MOCK(function) if (!strcmp(name, #function)) return (void *)mock_##function
	MOCK(D3DKMTEnumAdapters2); MOCK(D3DKMTQueryAdapterInfo); MOCK(D3DKMTCloseAdapter);
	MOCK(CM_Get_Device_ID_List_SizeW); MOCK(CM_Get_Device_ID_ListW); MOCK(CM_Locate_DevNodeW); MOCK(CM_Get_Device_IDW);
	MOCK(CM_Get_DevNode_Status); MOCK(CM_Get_Child); MOCK(CM_Get_Sibling); MOCK(CM_Get_DevNode_PropertyW); MOCK(CM_Open_DevNode_Key);
	MOCK(CreateDXGIFactory); MOCK(GetPackagesByPackageFamily); MOCK(GetPackagePathByFullName);
	MOCK(GetTokenInformation); MOCK(LoadLibraryExW); MOCK(LdrGetDllPath); MOCK(LdrLoadDll); MOCK(ReadFile); MOCK(CreateFileW); MOCK(FindFirstFileW);
	return (void *)GetProcAddress(module, name);
}

__attribute__((constructor)) static void install(void)
{
	char *base = (char *)GetModuleHandleW(L"OpenCL.dll");
	const IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
	const IMAGE_DATA_DIRECTORY *imports = &headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
	const void *real = (void *)GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "GetProcAddress");
	int replaced = 0;
	for (void **slot = (void **)(base + imports->VirtualAddress); (char *)slot < base + imports->VirtualAddress + imports->Size; slot++) {
		DWORD before;
		if (*slot == real && VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &before)) *slot = (void *)find, replaced++;
	}
	CHECK(replaced);
	// Wine sets these variables itself.
	if (_wgetenv(L"TEST_LOCALAPPDATA")) SetEnvironmentVariableW(L"LOCALAPPDATA", _wgetenv(L"TEST_LOCALAPPDATA"));
	if (_wgetenv(L"TEST_APPDATA")) SetEnvironmentVariableW(L"APPDATA", _wgetenv(L"TEST_APPDATA"));
}

__attribute__((destructor)) static void finish(void)
{
	printf("reads %d\nntdll calls %d\n", reads, ntdll_calls);
	CHECK_EQUAL(held, 0);
}
