// Usage: parent PROGRAM [ARGUMENT...]
// Runs the rest of its command line, and exits with the code that Windows gives for it.
#include <wchar.h>
#include <windows.h>

int main(void)
{
	wchar_t *line = GetCommandLineW();
	line = wcschr(line + 1, *line == L'"' ? L'"' : L' ') + 1;
	line += wcsspn(line, L" ");
	STARTUPINFOW start = {.cb = sizeof start};
	PROCESS_INFORMATION child;
	DWORD code = 127;
	if (CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
		WaitForSingleObject(child.hProcess, INFINITE);
		GetExitCodeProcess(child.hProcess, &code);
	}
	return (int)code;
}
