// What the Linux scenarios share.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

// The field of mcontext_t.
#if defined(__x86_64__)
#define PROGRAM_COUNTER gregs[REG_RIP]
#elif defined(__i386__)
#define PROGRAM_COUNTER gregs[REG_EIP]
#elif defined(__arm__)
#define PROGRAM_COUNTER arm_pc
#elif defined(__riscv)
#define PROGRAM_COUNTER __gregs[0]
#else
#define PROGRAM_COUNTER pc
#endif

static inline int count_entries(const char *path)
{
	int count = 0;
	DIR *folder = opendir(path);
	CHECK(folder);
	for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
	closedir(folder);
	return count;
}

// Returns 1 if a high, close-on-exec descriptor refers to a file whose path contains the text, and otherwise 0.
static inline int keeps_open(const char *text)
{
	for (int fd = 64; text && fd < 1024; fd++) {
		char link[32], path[1024] = {0};
		if (fcntl(fd, F_GETFD) != FD_CLOEXEC) continue;
		snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
		if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, text)) return 1;
	}
	return 0;
}

// Does not count the descriptors that the library keeps for the log and the trace.
static inline int count_descriptors(void)
{
	return count_entries("/proc/self/fd") - keeps_open(getenv("CLMUX_LOG")) - keeps_open(".cltrace");
}

// Returns bytes. It reads /proc/self/maps, since under an emulator /proc/self/status describes the emulator itself.
static inline size_t address_space(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	CHECK(maps);
	size_t total = 0;
	for (size_t start, end; fscanf(maps, "%zx-%zx%*[^\n]", &start, &end) == 2;) total += end - start;
	fclose(maps);
	return total;
}

static inline void on_threads(int count, void *(*run)(void *))
{
	pthread_t threads[count];
	for (int i = 0; i < count; i++) CHECK_OK(pthread_create(&threads[i], NULL, run, NULL));
	for (int i = 0; i < count; i++) CHECK_OK(pthread_join(threads[i], NULL));
}

static inline void *make_every_kind_of_call(void *unused)
{
	every_kind_of_call();
	return unused;
}

static inline void in_child_of(pid_t (*split)(void), void (*run)(void))
{
	int status = -1;
	const pid_t child = split();
	if (child == 0) {
		run();
		_exit(0);
	}
	while (waitpid(child, &status, 0) < 0) CHECK_EQUAL(errno, EINTR);
	CHECK_EQUAL(status, 0);
}

static inline void in_child(void (*run)(void))
{
	in_child_of(fork, run);
}

static __attribute__((unused)) sem_t stopped, resumed;

static inline void stop_here(int number)
{
	(void)number;
	sem_post(&stopped);
	while (sem_wait(&resumed)) continue;
	sem_post(&stopped); // Confirms the resumption. Otherwise this thread could be stopped again, and consume another thread's post.
}

// The test that runs the scenario then reports it as skipped.
static inline __attribute__((noreturn)) void not_possible_here(const char *why)
{
	printf("skip %s\n", why);
	exit(0);
}

static inline void needs_a_real_kernel(void)
{
	if (getenv("EMULATED")) not_possible_here("an emulator has threads of its own, and passes no limits or filters on");
}

static inline void needs_root(void)
{
	if (getuid() != 0) not_possible_here("it needs root");
}
