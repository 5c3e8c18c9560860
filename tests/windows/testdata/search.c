// Linked into a program, this sets up its search for DLLs as the TEST_ variables say.
#include <windows.h>

#include "check.h"

static const wchar_t *setting(const wchar_t *variable)
{
	const wchar_t *value = _wgetenv(variable);
	return value && *value ? value : NULL;
}

__attribute__((constructor)) static void set_up_search(void)
{
	const wchar_t *value;
	if ((value = setting(L"TEST_DEFAULT_DIRECTORIES"))) CHECK(SetDefaultDllDirectories(wcstoul(value, NULL, 0)));
	if ((value = setting(L"TEST_ADDED_DIRECTORY"))) CHECK(AddDllDirectory(value));
	if ((value = setting(L"TEST_DLL_DIRECTORY"))) CHECK(SetDllDirectoryW(value));
}
