// Prints the milliseconds that a run of this program takes, from spawn to exit:
// the fastest tenth of many. It links the loader and never calls it.
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>

#include "check.h"

extern char **environ;

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	if (argc > 1) return 0;
	enum { RUNS = 50 };
	double took[RUNS];
	for (int i = 0; i < RUNS; i++) {
		struct timespec began, ended;
		pid_t child;
		int status;
		clock_gettime(CLOCK_MONOTONIC, &began);
		CHECK_OK(posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "child", NULL}, environ));
		CHECK(waitpid(child, &status, 0) == child && status == 0);
		clock_gettime(CLOCK_MONOTONIC, &ended);
		took[i] = (ended.tv_sec - began.tv_sec) * 1e3 + (ended.tv_nsec - began.tv_nsec) / 1e6;
	}
	qsort(took, RUNS, sizeof *took, ascending);
	printf("ms %f\n", took[RUNS / 10]);
	return 0;
}
