// Hosts that make it hard to keep the trace file open. Each makes enough calls to fill several chunks.
#include "../../host/testdata/host.h"

#include <glob.h>

#include "work.h"

enum { CALLS = 20000, MOST_DESCRIPTORS = 1000 };

void leak_in_library(cl_context context);
void finish_in_library(cl_command_queue queue);

static void fill_chunks(void)
{
	for (int i = 0; i < CALLS; i++) CHECK_OK(clSetKernelArg(quick, 0, sizeof buffer, &buffer));
}

static const char *trace_path(void)
{
	glob_t found;
	CHECK_OK(glob("traces/*/*.cltrace", 0, NULL, &found));
	return found.gl_pathv[0];
}

static void close_every_descriptor(void)
{
	for (int fd = 3; fd < MOST_DESCRIPTORS; fd++) close(fd);
}

static void runs_out_of_descriptors(void)
{
	set_up(0);
	struct rlimit limit;
	CHECK_OK(getrlimit(RLIMIT_NOFILE, &limit));
	CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}));
	CHECK_EQUAL(dup(STDOUT_FILENO), -1);
	finish_in_library(queue);
	fill_chunks();
	CHECK_OK(setrlimit(RLIMIT_NOFILE, &limit));
	usleep(5000);
	leak_in_library(context);
	tear_down();
}

// The first call from the library comes while there is no /proc.
static void changes_its_root(void)
{
	set_up(0);
	const int outside = open("/proc/self/root", O_RDONLY); // An emulator has another "/".
	CHECK_OK(mkdir("empty", 0700));
	if (chroot("empty")) not_possible_here("it needs the right to change its root");
	finish_in_library(queue);
	fill_chunks();
	CHECK_OK(fchdir(outside));
	CHECK_OK(chroot("."));
	usleep(5000);
	leak_in_library(context);
	tear_down();
}

static void gives_up_root(void)
{
	needs_root();
	set_up(0);
	CHECK_OK(setuid(65534));
	fill_chunks();
	leak_in_library(context);
	tear_down();
}

static void reuses_every_descriptor(void)
{
	set_up(0);
	close_every_descriptor();
	const int own = open("own", O_WRONLY | O_CREAT, 0600);
	for (int fd = own + 1; fd < MOST_DESCRIPTORS; fd++) dup2(own, fd);
	const int before = count_entries("/proc/self/fd");
	fill_chunks();
	CHECK_EQUAL(lseek(own, 0, SEEK_END), 0);
	CHECK_EQUAL(count_entries("/proc/self/fd"), before + 1);
	leak_in_library(context);
	tear_down();
}

// The trace is moved to "moved.cltrace". The argument says what takes its name: a "file", a "link" to it, or "nothing".
static void replaces_the_trace(void)
{
	set_up(0);
	const char *path = trace_path();
	CHECK_OK(rename(path, "moved.cltrace"));
	if (strcmp(arguments[0], "file") == 0) CHECK(creat(path, 0600) >= 0);
	if (strcmp(arguments[0], "link") == 0) CHECK_OK(symlink("../../moved.cltrace", path));
	close_every_descriptor();
	fill_chunks();
	struct stat file;
	if (strcmp(arguments[0], "file") == 0) CHECK(stat(path, &file) == 0 && file.st_size == 0);
	if (strcmp(arguments[0], "nothing") == 0) CHECK(lstat(path, &file));
}

static void deletes_the_trace(void)
{
	set_up(0);
	struct stat before, after;
	const int trace = open(trace_path(), O_RDONLY);
	CHECK_OK(fstat(trace, &before));
	CHECK_OK(unlink(trace_path()));
	fill_chunks();
	CHECK_OK(fstat(trace, &after));
	CHECK_EQUAL(after.st_size, before.st_size);
}

static void count_and_fork(void)
{
	static int generation;
	CHECK_OK(clFinish(queue));
	printf("descriptors %d\n", count_entries("/proc/self/fd"));
	fflush(stdout);
	if (++generation < 4) in_child(count_and_fork);
}

static void forks_generations(void)
{
	set_up(0);
	count_and_fork();
	fill_chunks();
	leak_in_library(context);
	tear_down();
}

static void starts_a_program(void)
{
	set_up(0);
	execlp("ls", "ls", "-l", "/proc/self/fd/", NULL);
}

MAIN(SCENARIO(runs_out_of_descriptors), SCENARIO(changes_its_root), SCENARIO(gives_up_root), SCENARIO(reuses_every_descriptor),
     SCENARIO(replaces_the_trace), SCENARIO(deletes_the_trace), SCENARIO(forks_generations), SCENARIO(starts_a_program))
