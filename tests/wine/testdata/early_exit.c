// Writes a word to standard error, and exits with 7 while its threads are starting.
#include <windows.h>

static DWORD WINAPI idle(void *unused)
{
	(void)unused;
	return SleepEx(INFINITE, FALSE);
}

int main(void)
{
	WriteFile(GetStdHandle(STD_ERROR_HANDLE), "mine", 4, &(DWORD){0}, NULL);
	for (int i = 0; i < 4; i++) CreateThread(NULL, 0, idle, NULL, 0, NULL);
	ExitProcess(7);
}
