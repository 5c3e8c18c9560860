// Executes another program, which starts with SIGCHLD ignored and every signal blocked.
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_IGN);
	signal(SIGSEGV, SIG_IGN);
	return argc > 1 ? execv(argv[1], argv + 1) : 2;
}
