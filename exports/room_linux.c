// The memory and threads that Go takes. It aborts when it cannot map its heap
// or start a thread, so both are secured first.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clmux.h"
#include "os_linux.h"

#define MIB ((size_t)1 << 20)
// Go's reservations, with the malloc arena that glibc gives each of its threads.
#define RESERVED (sizeof(void *) == 8 ? 1536 * MIB : 320 * MIB)
// The part that is made writable, which is what RLIMIT_DATA counts.
#define WRITABLE (48 * MIB)

// The threads that Go starts with: four, and on a busy machine up to two more.
// They wait here until it asks for them.
enum { THREADS = 6 };
static struct spare_thread {
	pthread_t id;
	sem_t assigned;
	void *(*run)(void *);
	void *argument;
} spares[THREADS];
static unsigned spares_taken;

// The linker's --wrap sends this library's calls of pthread_create to the wrapper below.
extern __attribute__((weak)) __typeof__(pthread_create) __real_pthread_create;

// glibc ends the process when its count of threads reaches 0. Ours never end, so
// they are left out of it. Since 2.34 the count is exported, for debuggers.
static void count_threads(int change)
{
	unsigned *count = dlsym(RTLD_DEFAULT, "__nptl_nthreads");
	if (count) __atomic_add_fetch(count, change, __ATOMIC_RELAXED);
}

static void *wait_for_work(void *data)
{
	struct spare_thread *spare = data;
	while (sem_wait(&spare->assigned) != 0) continue;
	if (!spare->run) return NULL;
	spare->run(spare->argument);
	count_threads(1);
	return NULL;
}

static bool start_spares(void)
{
	int started = 0;
	for (; started < THREADS; started++) {
		struct spare_thread *spare = &spares[started];
		sem_init(&spare->assigned, 0, 0);
		if (__real_pthread_create(&spare->id, NULL, wait_for_work, spare) != 0) break;
	}
	for (int i = 0; started < THREADS && i < started; i++) {
		sem_post(&spares[i].assigned);
		pthread_join(spares[i].id, NULL);
	}
	if (started == THREADS) count_threads(-THREADS);
	return started == THREADS;
}

// Go's threads are detached, with default stacks and every signal blocked, as the spares are.
int __wrap_pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	const unsigned next = __atomic_fetch_add(&spares_taken, 1, __ATOMIC_RELAXED);
	if (next < THREADS) {
		spares[next].run = run;
		spares[next].argument = argument;
		*id = spares[next].id;
		pthread_detach(*id);
		return sem_post(&spares[next].assigned);
	}
	// Go wants more only when threads contend for it. Waiting beats its abort.
	int error;
	while ((error = __real_pthread_create(id, attributes, run, argument)) == EAGAIN) clmux_os_nap();
	return error;
}

// Go is not there to log, so this heeds the variable only.
static cl_int refuse(const char *line)
{
	const char *topics = secure_getenv("CLMUX_DEBUG");
	if (topics && *topics && strcmp(topics, "0") != 0) (void)!write(STDERR_FILENO, line, strlen(line));
	return CL_OUT_OF_HOST_MEMORY;
}

cl_int clmux_secure_room(void)
{
	static const char no_memory[] = "clmux: cannot start: too little address space for the Go runtime; raise ulimit -v and -d\n";
	void *room = mmap(NULL, RESERVED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED) return refuse(no_memory);
	cl_int status = CL_SUCCESS;
	if (mprotect(room, WRITABLE, PROT_READ | PROT_WRITE) != 0) {
		status = refuse(no_memory);
	} else if (!start_spares()) {
		status = refuse("clmux: cannot start: no room for the Go runtime's threads; raise ulimit -u, -v and -d\n");
	}
	munmap(room, RESERVED);
	return status;
}

// Whole pages only: the C beside them may hold a debugger's breakpoints.
static void release(const char *from, const char *to)
{
	const uintptr_t mask = (uintptr_t)getpagesize() - 1, start = ((uintptr_t)from + mask) & ~mask, end = (uintptr_t)to & ~mask;
	if (start < end) madvise((void *)start, end - start, MADV_DONTNEED);
}

// They are the file's, and come back when touched.
void clmux_release_start_up_pages(void)
{
	extern FROM_LINKER const char text[] __asm__("runtime.text"), text_end[] __asm__("runtime.etext");
	extern FROM_LINKER const char lines[] __asm__("runtime.pclntab"), lines_end[] __asm__("runtime.epclntab");
	// Mostly relocations, all applied.
	extern FROM_LINKER const char __ehdr_start[], _init[];
	release(__ehdr_start, _init);
	release(text, text_end);
	release(lines, lines_end);
}
