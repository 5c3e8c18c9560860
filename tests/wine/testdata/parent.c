// Usage: parent PROGRAM [ARGUMENT...]
// Runs the rest of its command line, and exits with the code that Windows gives for it.
// The program's standard error goes to the file TEST_STDERR, and Wine's own messages stay on this one's.
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

int main(void)
{
	wchar_t *line = GetCommandLineW();
	line = wcschr(line + 1, *line == L'"' ? L'"' : L' ') + 1;
	line += wcsspn(line, L" ");
	SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
	STARTUPINFOW start = {
		.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES,
		.hStdInput = GetStdHandle(STD_INPUT_HANDLE), .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
		.hStdError = CreateFileW(_wgetenv(L"TEST_STDERR"), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited, OPEN_EXISTING, 0, NULL),
	};
	PROCESS_INFORMATION child;
	DWORD code = 127;
	if (CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
		WaitForSingleObject(child.hProcess, INFINITE);
		GetExitCodeProcess(child.hProcess, &code);
	}
	return (int)code;
}
