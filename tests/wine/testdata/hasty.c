// Exits with 7 while its threads are starting.
#include <windows.h>

static DWORD WINAPI idle(void *unused)
{
	(void)unused;
	return SleepEx(INFINITE, FALSE);
}

int main(void)
{
	for (int i = 0; i < 4; i++) CreateThread(NULL, 0, idle, NULL, 0, NULL);
	ExitProcess(7);
}
