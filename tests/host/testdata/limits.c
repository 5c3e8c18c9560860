// Usage: limits as|data|threads AMOUNT. Prints the first call's status under
// that limit, then lifts the limit and calls again.
#include "host.h"

int main(int argc, char **argv)
{
	CHECK_EQUAL(argc, 3);
	const bool threads = !strcmp(argv[1], "threads");
	const int resource = threads ? RLIMIT_NPROC : !strcmp(argv[1], "as") ? RLIMIT_AS : RLIMIT_DATA;
	// Root has no limit on threads. A user of our own has no other processes to count.
	if (threads && getuid() == 0) CHECK_OK(setuid(1000000 + getpid()));
	struct rlimit before;
	getrlimit(resource, &before);
	CHECK_OK(setrlimit(resource, &(struct rlimit){(rlim_t)atoi(argv[2]) << (threads ? 0 : 20), before.rlim_max}));
	cl_uint count = 99;
	const cl_int status = clGetPlatformIDs(0, NULL, &count);
	CHECK_OK(setrlimit(resource, &before));
	CHECK_EQUAL(count, status == CL_SUCCESS);
	printf("status %d\n", status);
	enter_go();
	return 0;
}
