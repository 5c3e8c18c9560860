// Linked into a program, this sets up its search for DLLs as the TEST_ variables say.
#include <windows.h>

#include "check.h"

__attribute__((constructor)) static void set_up_search(void)
{
	const wchar_t *value;
	if ((value = _wgetenv(L"TEST_DEFAULT_DIRECTORIES"))) CHECK(SetDefaultDllDirectories(wcstoul(value, NULL, 0)));
	if ((value = _wgetenv(L"TEST_ADDED_DIRECTORY"))) CHECK(AddDllDirectory(value));
	if ((value = _wgetenv(L"TEST_DLL_DIRECTORY"))) CHECK(SetDllDirectoryW(wcscmp(value, L"none") ? value : L""));
}
