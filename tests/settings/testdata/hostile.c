// Hosts that make writing the log hard.
#include "../../host/testdata/host.h"

#include <sys/mman.h>
#include <sys/syscall.h>

static void *fail(void *unused)
{
	CHECK_EQUAL(clFinish(NULL), CL_INVALID_COMMAND_QUEUE);
	return unused;
}

static void *print_ids_and_fail(void *unused)
{
	printf("caller %d:%ld\n", getpid(), syscall(SYS_gettid));
	fflush(stdout);
	return fail(unused);
}

static void threads_and_children(void)
{
	pthread_t thread;
	first_device();
	print_ids_and_fail(NULL);
	CHECK_OK(pthread_create(&thread, NULL, print_ids_and_fail, NULL));
	CHECK_OK(pthread_join(thread, NULL));
	const pid_t child = fork();
	if (child > 0) CHECK_EQUAL(waitpid(child, NULL, 0), child);
	print_ids_and_fail(NULL);
}

static void many_lines(void)
{
	first_device();
	fcntl(STDERR_FILENO, F_SETFL, fcntl(STDERR_FILENO, F_GETFL) | O_NONBLOCK);
	for (int i = 0; i < 5000; i++) {
		fail(NULL);
		if (i < 3) usleep(20000); // A reader that saw end-of-file between lines would exit now.
	}
}

static bool is_pending(int number)
{
	sigset_t pending;
	sigpending(&pending);
	return sigismember(&pending, number);
}

// The host's own signal stays pending, and the log adds none.
static void survive(int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	fail(NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fail(NULL);
	CHECK(!is_pending(number));
	raise(number);
	fail(NULL);
	CHECK(is_pending(number));
	puts("survived");
}

static void closed_standard_error(void)
{
	int ends[2];
	first_device();
	CHECK_OK(pipe(ends));
	dup2(ends[1], STDERR_FILENO);
	close(ends[0]);
	survive(SIGPIPE);
}

static void reader_leaves(void)
{
	const int reader = open(getenv("CLMUX_LOG"), O_RDONLY | O_NONBLOCK);
	first_device();
	fail(NULL);
	CHECK_EQUAL(read(reader, &(char){0}, 1), 1);
	close(reader);
	survive(SIGPIPE);
}

static void lowers_its_limit(void)
{
	first_device();
	for (int i = 0; i < 100; i++) fail(NULL);
	CHECK_OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}));
	survive(SIGXFSZ);
}

// It then duplicates a file of its own onto every descriptor, including the one that the log had.
static void closes_every_descriptor(void)
{
	first_device();
	for (int fd = 3; fd < 1000; fd++) close(fd);
	fail(NULL);
	const int own = open("own", O_WRONLY | O_CREAT, 0600);
	CHECK_EQUAL(own, 3);
	for (int fd = 4; fd < 1000; fd++) dup2(own, fd);
	usleep(1000);
	fail(NULL);
	CHECK_EQUAL(lseek(own, 0, SEEK_END), 0);
}

static void deletes_the_log(void)
{
	first_device();
	fail(NULL);
	CHECK_OK(unlink(getenv("CLMUX_LOG")));
	usleep(1000);
	fail(NULL);
}

static void *succeed(void *device)
{
	for (int i = 0; i < 1000; i++) forwarded_call(device);
	return NULL;
}

static void passes_unmapped_memory(void)
{
	first_device();
	for (int i = 0; i < 100; i++) {
		char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK_EQUAL(clSetKernelArg(NULL, 0, 4, page), CL_INVALID_KERNEL);
		munmap(page, 1);
		CHECK_EQUAL(clSetKernelArg(NULL, 0, 4, page), CL_INVALID_KERNEL);
	}
}

static void print_log_size(const char *when)
{
	struct stat log;
	CHECK_OK(stat(getenv("CLMUX_LOG"), &log));
	printf("written %s %ld\n", when, (long)log.st_size);
	fflush(stdout);
}

// The log has buffered lines when this forks. One child makes a call, and the other makes none.
static void succeeds_often(void)
{
	const cl_device_id device = first_device();
	print_log_size("at first");
	fail(NULL);
	print_log_size("after a failure");
	pthread_t threads[4];
	for (int i = 0; i < 4; i++) CHECK_OK(pthread_create(&threads[i], NULL, succeed, device));
	for (int i = 0; i < 4; i++) CHECK_OK(pthread_join(threads[i], NULL));
	forwarded_call(device);
	for (int calls = 0; calls < 2; calls++) {
		if (fork() == 0) {
			if (calls) forwarded_call(device);
			exit(0);
		}
		wait(NULL);
	}
}

// Prints the growth of the address space. The library's heap grows by 256 KiB at a time.
static void logs_slowly(void)
{
	first_device();
	fail(NULL);
	address_space();
	const size_t before = address_space();
	for (int i = 0; i < 5000; i++) {
		usleep(100);
		fail(NULL);
	}
	printf("growth %zu\n", address_space() - before);
}

MAIN(SCENARIO(logs_slowly), SCENARIO(succeeds_often), SCENARIO(passes_unmapped_memory),
     SCENARIO(threads_and_children), SCENARIO(many_lines), SCENARIO(closed_standard_error), SCENARIO(reader_leaves), SCENARIO(lowers_its_limit),
     SCENARIO(closes_every_descriptor), SCENARIO(deletes_the_log))
